import java.io.IOException;

/** Files added to a table as they were: no field ids, or no partition column. */
final class ImportCases {
  private static final String PLAIN = FormatCases.PLAIN;
  private static final String FIELDS = "optional int32 id; optional binary name (STRING);";
  private static final String PROJECTION = "column-projection";

  private ImportCases() {}

  static void build() throws IOException {
    mappings();
    partitionValues();
  }

  private static void mappings() throws IOException {
    Fixture t = new Fixture("mapping", 2, PLAIN);
    Foreign.map(t);
    t.commit(Foreign.file(t, "optional binary name (STRING); optional int32 id;", "{id:1,name:'a'},{id:2,name:'b'}"));
    t.append("[3,'c']");
    t.test("mapping/basic", "schema.name-mapping", "A file without field ids, in another column order, beside one with ids")
        .spec(PROJECTION).rows("[1,'a'],[2,'b'],[3,'c']");
    t.test("mapping/filter", "schema.name-mapping read.filter", "A filter finds its column through the mapping")
        .spec(PROJECTION).where("id", "eq", "2").rows("[2,'b']");

    t = new Fixture("mapping-extra", 2, PLAIN);
    Foreign.map(t);
    t.commit(Foreign.file(t, "optional binary name (STRING); optional int32 extra; optional int32 id;", "{id:1,name:'a',extra:7}"));
    t.test("mapping/extra-column", "schema.unmapped-column", "An imported file has a column that is in neither the table nor the mapping")
        .spec(PROJECTION).rows("[1,'a']");

    t = new Fixture("mapping-rename", 2, PLAIN);
    Foreign.map(t);
    t.commit(Foreign.file(t, FIELDS, "{id:1,name:'a'}"));
    t.table.updateSchema().renameColumn("name", "label").commit();
    t.commit(Foreign.file(t, "optional int32 id; optional binary label (STRING);", "{id:2,label:'b'}"));
    t.test("mapping/several-names", "schema.name-mapping schema.rename", "After a rename, both names map to the field")
        .spec(PROJECTION).columns("id int, label string").rows("[1,'a'],[2,'b']");

    t = new Fixture("mapping-partial", 2, PLAIN);
    t.set("schema.name-mapping.default", Values.json("[{'field-id':1,names:['id']},{'field-id':2,names:[]}]").toString());
    t.commit(Foreign.file(t, FIELDS, "{id:1,name:'not mapped'}"));
    t.test("mapping/unmapped-column", "schema.unmapped-column", "A column that the mapping leaves out is null, though its name matches")
        .spec(PROJECTION).rows("[1,null]");

    t = new Fixture("mapping-ignored", 2, "a int, b int");
    t.set("schema.name-mapping.default", Values.json("[{'field-id':2,names:['a']},{'field-id':1,names:['b']}]").toString());
    t.append("[1,2]");
    t.test("mapping/ids-win", "schema.name-mapping", "A file that has field ids is not read through the mapping").spec(PROJECTION).rows("[1,2]");

    t = new Fixture("mapping-nested", 2, "s struct<a int, b int>, l list<int>, m map<string, int>");
    Foreign.map(t);
    t.commit(Foreign.file(t,
        """
        optional group s { optional int32 b; optional int32 a; }
        optional group l (LIST) { repeated group list { optional int32 element; } }
        optional group m (MAP) { repeated group key_value { required binary key (STRING); optional int32 value; } }
        """,
        "{s:{a:1,b:2},l:{list:[{element:3},{}]},m:{key_value:[{key:'k',value:4}]}}"));
    t.test("mapping/nested", "schema.name-mapping type.struct type.list type.map", "The mapping reaches into structs, lists and maps")
        .spec(PROJECTION).rows("[{a:1,b:2},[3,null],[['k',4]]]");

    t = new Fixture("mapping-deletes", 2, PLAIN);
    Foreign.map(t);
    t.commit(Foreign.file(t, FIELDS, "{id:1,name:'a'},{id:2,name:'b'}"));
    t.commit(t.equality("name", "['a']"));
    t.test("mapping/equality-delete", "schema.name-mapping delete.equality", "An equality delete finds its key through the mapping")
        .spec("equality-delete-files").rows("[2,'b']");
  }

  private static void partitionValues() throws IOException {
    Fixture t = new Fixture("absent-partition", 2, PLAIN, spec -> spec.identity("name"));
    t.commit(t.partial("[0,'a']", "[1],[2]", "id"), t.partial("[0,'b']", "[3]", "id"), t.partial("[0,null]", "[4]", "id"));
    String feature = "partition.absent-column";
    t.test("identity/from-manifest", feature, "A file lacks its identity partition column, so the manifest gives the value")
        .spec(PROJECTION).rows("[1,'a'],[2,'a'],[3,'b'],[4,null]");
    t.test("identity/filter", feature + " read.filter", "A filter sees the partition value of a column that the file lacks")
        .spec(PROJECTION).where("name", "eq", "'a'").rows("[1,'a'],[2,'a']");
    t.test("identity/filter-or", feature + " read.filter", "A filter that the partition alone cannot decide")
        .spec(PROJECTION).where("name", "eq", "'b'").or("id", "eq", "1").rows("[1,'a'],[3,'b']");
    t.test("identity/select-only", feature + " read.columns", "Only the partition column is selected")
        .spec(PROJECTION).select("name string").rows("['a'],['a'],['b'],[null]");

    t = new Fixture("absent-partition-types", 2, "id int, b boolean, d date, n decimal(9,2), ts timestamptz",
        spec -> spec.identity("b").identity("d").identity("n").identity("ts"));
    String row = "[1,true,'1969-12-31','-1.50','2024-01-02T03:04:05.000006Z']";
    t.commit(t.partial(row, "[1]", "id"));
    t.test("identity/types", feature + " type.decimal type.timestamptz", "Partition values of several types stand in for their columns")
        .spec(PROJECTION).rows(row);

    t = new Fixture("absent-partition-evolved", 2, PLAIN, spec -> spec.identity("name"));
    t.commit(t.partial("[0,'a']", "[1]", "id"));
    t.table.updateSpec().removeField("name").commit();
    t.append("[2,'b']");
    t.test("identity/older-spec", feature + " partition.evolved", "The value comes from the file's own spec, which is no longer the default")
        .spec(PROJECTION).rows("[1,'a'],[2,'b']");
  }
}
