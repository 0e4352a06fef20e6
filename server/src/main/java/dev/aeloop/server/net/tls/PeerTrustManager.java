package dev.aeloop.server.net.tls;

import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.net.tls.ChainRules.Purpose;
import java.io.IOException;
import java.net.Socket;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.time.InstantSource;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;

/** Trusts a peer if one and the same chain passes both {@link ChainRules} and the JDK's checks. */
final class PeerTrustManager extends X509ExtendedTrustManager {
    private interface JdkCheck {
        void check(X509Certificate[] chain) throws CertificateException;
    }

    private final List<X509Certificate> authorities;
    private final InstantSource time;
    private final X509ExtendedTrustManager jdk;

    PeerTrustManager(List<X509Certificate> authorities, InstantSource time) {
        this.authorities = authorities;
        this.time = time;
        try {
            var store = KeyStore.getInstance("PKCS12");
            store.load(null, null);
            for (X509Certificate authority : authorities) {
                store.setCertificateEntry("ca" + store.size(), authority);
            }
            var factory = TrustManagerFactory.getInstance("PKIX");
            factory.init(store);
            jdk = (X509ExtendedTrustManager) factory.getTrustManagers()[0];
        } catch (GeneralSecurityException | IOException e) {
            throw new ConfigException("this JVM cannot check certificates: " + e.getMessage(), e);
        }
    }

    /**
     * Checks a client's chain as of now, since resuming a session asks no trust manager. It is
     * cheap, because the JDK's certificates remember a signature that they have verified.
     */
    void checkClientAgain(SSLSession session) throws CertificateException {
        Certificate[] sent;
        try {
            sent = session.getPeerCertificates();
        } catch (SSLPeerUnverifiedException e) {
            return; // The handshake did not require a certificate.
        }
        check(
                Stream.of(sent).map(X509Certificate.class::cast).toArray(X509Certificate[]::new),
                Purpose.CLIENT,
                unused -> {});
    }

    private void check(X509Certificate[] sent, Purpose purpose, JdkCheck jdkCheck)
            throws CertificateException {
        ChainSearch.require(
                List.of(sent),
                authorities,
                chain -> {
                    ChainRules.check(chain, purpose, time.instant());
                    jdkCheck.check(chain.toArray(X509Certificate[]::new));
                });
    }

    @Override
    public void checkClientTrusted(X509Certificate[] sent, String type, SSLEngine engine)
            throws CertificateException {
        check(sent, Purpose.CLIENT, chain -> jdk.checkClientTrusted(chain, type, engine));
    }

    @Override
    public void checkClientTrusted(X509Certificate[] sent, String type, Socket socket)
            throws CertificateException {
        check(sent, Purpose.CLIENT, chain -> jdk.checkClientTrusted(chain, type, socket));
    }

    @Override
    public void checkClientTrusted(X509Certificate[] sent, String type)
            throws CertificateException {
        check(sent, Purpose.CLIENT, chain -> jdk.checkClientTrusted(chain, type));
    }

    @Override
    public void checkServerTrusted(X509Certificate[] sent, String type, SSLEngine engine)
            throws CertificateException {
        check(sent, Purpose.SERVER, chain -> jdk.checkServerTrusted(chain, type, engine));
    }

    @Override
    public void checkServerTrusted(X509Certificate[] sent, String type, Socket socket)
            throws CertificateException {
        check(sent, Purpose.SERVER, chain -> jdk.checkServerTrusted(chain, type, socket));
    }

    @Override
    public void checkServerTrusted(X509Certificate[] sent, String type)
            throws CertificateException {
        check(sent, Purpose.SERVER, chain -> jdk.checkServerTrusted(chain, type));
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return jdk.getAcceptedIssuers();
    }
}
