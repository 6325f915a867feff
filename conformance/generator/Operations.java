import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** Commits as a file system table does, to vN.metadata.json, and keeps the last two versions. */
final class Operations implements TableOperations {
  private final Store store;
  private final String location;
  private final Random snapshotIds;
  private TableMetadata current;
  private int version;
  Long nextSnapshotId;

  Operations(Store store, String location) {
    this.store = store;
    this.location = location;
    this.snapshotIds = new Random(location.hashCode());
  }

  int version() {
    return version;
  }

  @Override
  public TableMetadata current() {
    return current;
  }

  @Override
  public TableMetadata refresh() {
    return current;
  }

  @Override
  public void commit(TableMetadata base, TableMetadata next) {
    String suffix = TableMetadataParser.getFileExtension(next.property("write.metadata.compression-codec", "none"));
    String file = metadataFileLocation("v" + ++version + suffix);
    TableMetadataParser.write(next, store.newOutputFile(file));
    store.write(metadataFileLocation("version-hint.text"), Integer.toString(version));
    if (base != null) {
      base.previousFiles().forEach(previous -> store.deleteFile(previous.file()));
    }
    current = TableMetadataParser.read(store, file);
    // Time travel needs instants that lie strictly between commits.
    for (long until = System.currentTimeMillis() + 4; System.currentTimeMillis() < until; ) {
      LockSupport.parkNanos(1_000_000);
    }
  }

  @Override
  public FileIO io() {
    return store;
  }

  @Override
  public String metadataFileLocation(String name) {
    return location + "/metadata/" + name;
  }

  @Override
  public LocationProvider locationProvider() {
    return LocationProviders.locationsFor(location, current.properties());
  }

  @Override
  public long newSnapshotId() {
    Long chosen = nextSnapshotId;
    nextSnapshotId = null;
    return chosen != null ? chosen : snapshotIds.nextLong() >>> 1;
  }
}
