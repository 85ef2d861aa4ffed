import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.net.InetAddress;
import java.util.Arrays;

/**
 * Runs a main class on Java 8 with the wildcard address replaced by loopback. Hive before 4.0 has
 * no setting for its listen address, and would offer an open metastore to the whole network.
 */
public class OnLoopback {
  public static void main(String[] args) throws Exception {
    Object addresses = field(InetAddress.class, "impl").get(null);
    field(addresses.getClass(), "anyLocalAddress").set(addresses, InetAddress.getLoopbackAddress());

    Object rest = Arrays.copyOfRange(args, 1, args.length);
    try {
      Class.forName(args[0]).getMethod("main", String[].class).invoke(null, rest);
    } catch (InvocationTargetException e) {
      // Hive's other threads would keep a server alive that failed to start.
      e.getCause().printStackTrace();
      System.exit(1);
    }
  }

  private static Field field(Class<?> owner, String name) throws NoSuchFieldException {
    Field field = owner.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }
}
