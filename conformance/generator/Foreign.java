import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.temporal.JulianFields;
import java.util.HexFormat;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.parquet.schema.Type;

/** Parquet files as tools other than Iceberg write them, made with the Parquet library. */
final class Foreign {
  private Foreign() {}

  /** Gives the table the name mapping that an import of its current schema would. */
  static void map(Fixture t) {
    t.set("schema.name-mapping.default", NameMappingParser.toJson(MappingUtil.create(t.table.schema())));
  }

  static DataFile file(Fixture t, String fields, String rows) throws IOException {
    return file(t, fields, rows, writer -> writer).build();
  }

  /** Writes rows, given as objects by Parquet field name, and describes the file without statistics. */
  static DataFiles.Builder file(Fixture t, String fields, String rows, UnaryOperator<ExampleParquetWriter.Builder> options)
      throws IOException {
    MessageType schema = MessageTypeParser.parseMessageType("message imported {" + fields + "}");
    JsonNode records = Values.json("[" + rows + "]");
    Path scratch = Files.createTempFile("imported", ".parquet");
    ExampleParquetWriter.Builder builder =
        ExampleParquetWriter.builder(new LocalOutputFile(scratch)).withType(schema).withWriteMode(ParquetFileWriter.Mode.OVERWRITE);
    try (ParquetWriter<Group> writer = options.apply(builder).build()) {
      for (JsonNode record : records) {
        writer.write(fill(new SimpleGroup(schema), record));
      }
    }
    String location = t.newFile("-imported.parquet").location();
    t.store.write(location, Files.readAllBytes(scratch));
    Files.delete(scratch);
    return DataFiles.builder(t.table.spec())
        .withInputFile(t.store.newInputFile(location))
        .withFormat(FileFormat.PARQUET)
        .withRecordCount(records.size());
  }

  private static Group fill(Group group, JsonNode record) {
    for (Type field : group.getType().getFields()) {
      JsonNode value = record.get(field.getName());
      if (value != null) {
        (value.isArray() ? value : List.of(value)).forEach(one -> add(group, field, one));
      }
    }
    return group;
  }

  private static void add(Group group, Type field, JsonNode value) {
    String name = field.getName();
    if (!field.isPrimitive()) {
      fill(group.addGroup(name), value);
      return;
    }
    switch (field.asPrimitiveType().getPrimitiveTypeName()) {
      case BOOLEAN -> group.add(name, value.asBoolean());
      case INT32 -> group.add(name, value.asInt());
      case INT64 -> group.add(name, value.asLong());
      case FLOAT -> group.add(name, (float) value.asDouble());
      case DOUBLE -> group.add(name, value.asDouble());
      case BINARY -> group.add(name, value.asText());
      case FIXED_LEN_BYTE_ARRAY -> group.add(name, Binary.fromConstantByteArray(HexFormat.of().parseHex(value.asText())));
      case INT96 -> {
        LocalDateTime time = LocalDateTime.parse(value.asText());
        group.add(name, new NanoTime((int) time.getLong(JulianFields.JULIAN_DAY), time.toLocalTime().toNanoOfDay()));
      }
    }
  }
}
