import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;

/** Turns a PEM bundle into a Java trust store. Usage: java TrustStore.java BUNDLE STORE */
public class TrustStore {
  public static void main(String[] args) throws Exception {
    var store = KeyStore.getInstance("JKS");
    store.load(null, null);
    try (var bundle = new FileInputStream(args[0])) {
      for (var certificate : CertificateFactory.getInstance("X.509").generateCertificates(bundle)) {
        store.setCertificateEntry("ca-" + store.size(), certificate);
      }
    }
    try (var out = new FileOutputStream(args[1])) {
      store.store(out, new char[0]);
    }
  }
}
