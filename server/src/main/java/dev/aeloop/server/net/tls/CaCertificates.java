package dev.aeloop.server.net.tls;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.Setting;
import dev.aeloop.server.base.config.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The trusted CA certificates in {@code tls-ca-cert-file} and {@code tls-ca-cert-dir}. The JVM's
 * own trust store is never used.
 */
final class CaCertificates {
    /** OpenSSL finds a folder's certificates by these names, and trusts no other file in it. */
    private static final Pattern HASHED_NAME = Pattern.compile("[0-9a-f]{8}\\.\\d+");

    private final @Nullable PemFile file;
    private final @Nullable PemFile folder;

    CaCertificates(Config config) {
        file = ifSet(Settings.TLS_CA_CERT_FILE, config);
        folder = ifSet(Settings.TLS_CA_CERT_DIR, config);
    }

    private static @Nullable PemFile ifSet(Setting<String> setting, Config config) {
        return config.get(setting).isEmpty() ? null : PemFile.named(setting, config);
    }

    /**
     * Reads the certificates. Expired ones are included, so that chains that lead to them are
     * refused.
     */
    List<X509Certificate> load(@Nullable String neededBy, Instant now) {
        List<X509Certificate> found = new ArrayList<>();
        if (file != null) {
            found.addAll(file.certificates());
        }
        if (folder != null) {
            hashedFiles(folder).forEach(hashed -> found.addAll(hashed.certificates()));
        }
        boolean noneIsUsable =
                found.stream().allMatch(issuer -> ChainRules.hasExpired(issuer, now));
        if (noneIsUsable && neededBy != null) {
            PemFile source = file != null ? file : folder;
            if (source == null) {
                throw new ConfigException(neededBy + " needs tls-ca-cert-file or tls-ca-cert-dir");
            }
            throw source.error(
                    !found.isEmpty()
                            ? "all its certificates have expired"
                            : "it has no certificate named by its hash; run openssl rehash on it");
        }
        return found;
    }

    private static List<PemFile> hashedFiles(PemFile folder) {
        try (Stream<Path> files = Files.list(folder.path())) {
            return files.filter(
                            path -> HASHED_NAME.matcher(path.getFileName().toString()).matches())
                    .filter(Files::exists)
                    .map(path -> new PemFile(folder.directive(), path))
                    .toList();
        } catch (IOException e) {
            throw folder.error(ConfigException.reason(e));
        } catch (UncheckedIOException e) {
            throw folder.error(ConfigException.reason(requireNonNull(e.getCause())));
        }
    }
}
