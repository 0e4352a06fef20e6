package dev.aeloop.server.net.tls;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.Settings;
import dev.aeloop.server.base.log.Log;
import dev.aeloop.server.base.stats.OpenFiles;
import dev.aeloop.server.dispatch.client.ClientLink;
import java.security.cert.CertificateException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import javax.net.ssl.SSLEngine;
import org.jspecify.annotations.Nullable;

/**
 * Runs the handshakes of the connections to {@code tls-port}, and passes on those that succeed. It
 * reads the certificate files at start-up and at each CONFIG SET of a TLS directive, but only while
 * TLS is in use.
 */
public final class TlsAcceptor {
    private static final Duration MAX_WAIT = Duration.ofSeconds(10);

    private final Config config;
    private final Log log;
    private final InstantSource time;
    private final IntSupplier clientCount;
    private final Consumer<ClientLink> acceptor;
    private final Set<ClientLink> waiting = new LinkedHashSet<>();

    /**
     * Handshakes allowed beyond the free client slots, so that a full server can still send its
     * error.
     */
    private int spareSlots;

    private boolean hasLoggedRemedy;
    private @Nullable SslEngineFactory factory;
    private @Nullable SslEngineFactory factoryBeforeChange;

    public TlsAcceptor(
            Config config,
            Log log,
            InstantSource time,
            IntSupplier clientCount,
            Consumer<ClientLink> acceptor) {
        this.config = config;
        this.log = log;
        this.time = time;
        this.clientCount = clientCount;
        this.acceptor = acceptor;
        Runnable listener = this::onSettingChange;
        Settings.tls().forEach(setting -> config.onChange(setting, listener));
    }

    /**
     * Reads the TLS files that are in use, or throws {@link ConfigException} and changes nothing.
     */
    public void load(boolean listening) {
        SslEngineFactory loaded =
                listening ? SslEngineFactory.Options.ofServer(config).load(time) : null;
        if (config.get(Settings.TLS_REPLICATION)) {
            var unused = SslEngineFactory.Options.ofClient(config).load();
        }
        factory = loaded;
        if (listening) {
            spareSlots = Math.max(OpenFiles.margin(OpenFiles.limit()), 1);
        }
    }

    private void onSettingChange() {
        if (config.isRestoring()) {
            factory = factoryBeforeChange; // The old files may be gone by now.
            return;
        }
        factoryBeforeChange = factory;
        try {
            load(config.get(Settings.TLS_PORT) != 0);
        } catch (ConfigException e) {
            // Only the log says what is wrong with a file, since a client may name any.
            log.warning(String.valueOf(e.getMessage()));
            throw new ConfigException("Unable to update TLS configuration. Check server logs.", e);
        }
    }

    /**
     * Starts a handshake. If too many are in progress, the oldest is closed, so that silent peers
     * cannot keep others out.
     */
    public void admit(ClientLink link) {
        int freeSlots = Math.max(config.get(Settings.MAXCLIENTS) - clientCount.getAsInt(), 0);
        while (waiting.size() - spareSlots >= freeSlots) {
            ClientLink oldest = waiting.iterator().next();
            waiting.remove(oldest);
            oldest.close();
        }
        waiting.add(link);
        SslEngineFactory current = requireNonNull(factory);
        SSLEngine engine = current.create();
        var unused =
                link.startTls(engine, MAX_WAIT)
                        .whenComplete((unusedObject, failure) ->
                                endHandshake(
                                        link,
                                        failure != null
                                                ? failure
                                                : checkCertificate(current, engine)));
    }

    private static @Nullable Exception checkCertificate(
            SslEngineFactory factory, SSLEngine engine) {
        try {
            factory.checkClient(engine);
            return null;
        } catch (CertificateException | RuntimeException e) {
            engine.getSession().invalidate();
            return e;
        }
    }

    private void endHandshake(ClientLink link, @Nullable Throwable failure) {
        waiting.remove(link);
        if (failure != null) {
            String cause = Objects.requireNonNullElse(failure.getMessage(), "it was closed");
            log.verbose("No TLS handshake with " + link.remoteAddress() + ": " + cause);
            link.close();
            String remedy = ServerNames.remedyFor(cause);
            if (remedy != null && !hasLoggedRemedy) {
                hasLoggedRemedy = true;
                log.warning(remedy);
            }
            return;
        }
        try {
            acceptor.accept(link);
        } catch (RuntimeException e) {
            link.close();
            log.error("A TLS client could not be admitted", e);
        }
    }
}
