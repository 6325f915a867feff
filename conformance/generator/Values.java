import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.ShreddedObject;
import org.apache.iceberg.variants.ValueArray;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.VariantMetadata;
import org.apache.iceberg.variants.VariantValue;
import org.apache.iceberg.variants.Variants;

/** The notation in which cases state schemas and rows. */
final class Values {
  static final JsonMapper JSON =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_SINGLE_QUOTES, JsonReadFeature.ALLOW_UNQUOTED_FIELD_NAMES)
          .build();
  private static final Pattern TOKEN = Pattern.compile("`[^`]*`|\\w+(\\([^)]*\\)|\\[\\d+])?|\\S");

  private Values() {}

  static JsonNode json(String text) {
    try {
      return JSON.readTree(text);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException(text, e);
    }
  }

  /** Parses "id int!, `a b` struct<x int>, m map<string, list<long>>", where ! means required. */
  static Schema schema(String text) {
    return new Schema(new SchemaText(text).fields());
  }

  static Type type(String text) {
    return new SchemaText(text).type();
  }

  private static final class SchemaText {
    private final List<String> tokens;
    private int nextId = 1;

    SchemaText(String text) {
      tokens = new ArrayList<>(TOKEN.matcher(text).results().map(MatchResult::group).toList());
    }

    boolean take(String token) {
      return !tokens.isEmpty() && tokens.get(0).equals(token) && tokens.remove(0) != null;
    }

    List<Types.NestedField> fields() {
      List<Types.NestedField> fields = new ArrayList<>();
      do {
        String name = tokens.remove(0).replace("`", "");
        int id = nextId++;
        Type type = type();
        fields.add(take("!") ? Types.NestedField.required(id, name, type) : Types.NestedField.optional(id, name, type));
      } while (take(","));
      return fields;
    }

    Type type() {
      String name = tokens.remove(0);
      if (!take("<")) {
        return Types.fromTypeName(name);
      }
      Type type =
          switch (name) {
            case "struct" -> Types.StructType.of(fields());
            case "list" -> Types.ListType.ofOptional(nextId++, type());
            default -> {
              Type key = type();
              take(",");
              yield Types.MapType.ofOptional(nextId++, nextId++, key, type());
            }
          };
      take(">");
      return type;
    }
  }

  /** Parses "[1,'a'],[2,null]": values as the suite's documentation gives them, with lighter quoting. */
  static List<Record> records(Schema schema, String rows) {
    List<Record> records = new ArrayList<>();
    for (JsonNode row : json("[" + rows + "]")) {
      if (row.size() != schema.columns().size()) {
        throw new IllegalArgumentException(row + " does not fit " + schema);
      }
      Record record = GenericRecord.create(schema);
      for (int i = 0; i < row.size(); i++) {
        record.set(i, value(schema.columns().get(i).type(), row.get(i)));
      }
      records.add(record);
    }
    return records;
  }

  private static Object value(Type type, JsonNode node) {
    if (node == null || node.isNull()) {
      return null;
    }
    String text = node.asText();
    return switch (type.typeId()) {
      case BOOLEAN -> node.asBoolean();
      case INTEGER -> Integer.valueOf(text);
      case LONG -> Long.valueOf(text);
      case FLOAT -> Float.valueOf(text);
      case DOUBLE -> Double.valueOf(text);
      case DECIMAL -> new BigDecimal(text);
      case DATE -> LocalDate.parse(text);
      case TIME -> LocalTime.parse(text);
      case TIMESTAMP, TIMESTAMP_NANO -> text.endsWith("Z") ? OffsetDateTime.parse(text) : LocalDateTime.parse(text);
      case STRING -> text;
      case UUID -> UUID.fromString(text);
      case FIXED -> HexFormat.of().parseHex(text);
      case BINARY, GEOMETRY, GEOGRAPHY -> ByteBuffer.wrap(HexFormat.of().parseHex(text));
      case VARIANT -> variant(node);
      case STRUCT -> {
        Record record = GenericRecord.create(type.asStructType());
        type.asStructType().fields().forEach(f -> record.setField(f.name(), value(f.type(), node.get(f.name()))));
        yield record;
      }
      case LIST -> {
        List<Object> list = new ArrayList<>();
        node.forEach(element -> list.add(value(type.asListType().elementType(), element)));
        yield list;
      }
      case MAP -> {
        Map<Object, Object> map = new LinkedHashMap<>();
        Types.MapType mapType = type.asMapType();
        node.forEach(pair -> map.put(value(mapType.keyType(), pair.get(0)), value(mapType.valueType(), pair.get(1))));
        yield map;
      }
      default -> throw new IllegalArgumentException("no values of type " + type);
    };
  }

  private static Variant variant(JsonNode node) {
    TreeSet<String> names = new TreeSet<>();
    collectNames(node, names);
    VariantMetadata metadata = names.isEmpty() ? Variants.emptyMetadata() : Variants.metadata(names);
    return Variant.of(metadata, variantValue(metadata, node));
  }

  private static void collectNames(JsonNode node, TreeSet<String> names) {
    node.fieldNames().forEachRemaining(names::add);
    node.forEach(child -> collectNames(child, names));
  }

  private static VariantValue variantValue(VariantMetadata metadata, JsonNode node) {
    return switch (node.getNodeType()) {
      case OBJECT -> {
        ShreddedObject object = Variants.object(metadata);
        node.properties().forEach(field -> object.put(field.getKey(), variantValue(metadata, field.getValue())));
        yield object;
      }
      case ARRAY -> {
        ValueArray array = Variants.array();
        node.forEach(element -> array.add(variantValue(metadata, element)));
        yield array;
      }
      case NUMBER -> node.isIntegralNumber() ? Variants.of(node.asLong()) : Variants.of(node.asDouble());
      case BOOLEAN -> Variants.of(node.asBoolean());
      case STRING -> Variants.of(node.asText());
      default -> Variants.ofNull();
    };
  }
}
