package dev.aeloop.server.net.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.server.base.config.Config;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.FileNames;
import dev.aeloop.server.base.config.Setting;
import dev.aeloop.server.base.config.Settings;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A file of PEM blocks that a directive names. Text between the blocks is skipped. */
record PemFile(String directive, Path path) {
    private static final int MAX_BYTES = 4 << 20;
    private static final Pattern BEGIN = Pattern.compile("-----BEGIN ([A-Z0-9 ]++)-----");
    private static final String CIPHER_HEADER = "DEK-Info:";

    /** {@code cipher} is the value of the header of an old-style encrypted key, or else empty. */
    @SuppressWarnings("ArrayRecordComponent") // Blocks are never compared.
    record Block(String label, String cipher, byte[] bytes) {}

    static PemFile named(Setting<String> setting, Config config) {
        try {
            return new PemFile(
                    setting.name(),
                    FileNames.resolve(config.get(Settings.DIR), config.get(setting)));
        } catch (InvalidPathException e) {
            throw new ConfigException(setting + ": " + e.getReason(), e);
        }
    }

    ConfigException error(String reason) {
        String line = directive + " " + FileNames.text(path) + ": " + reason;
        return new ConfigException(line.replaceAll("\\p{Cntrl}", " "));
    }

    List<X509Certificate> certificates() {
        List<X509Certificate> found = new ArrayList<>();
        try {
            var factory = CertificateFactory.getInstance("X.509");
            for (Block block : blocks()) {
                if (block.label.equals("CERTIFICATE")) {
                    var in = new ByteArrayInputStream(block.bytes);
                    found.add((X509Certificate) factory.generateCertificate(in));
                }
            }
        } catch (CertificateException e) {
            throw error("certificate " + (found.size() + 1) + " is damaged");
        }
        if (found.isEmpty()) {
            throw error("it has no line -----BEGIN CERTIFICATE-----");
        }
        return found;
    }

    List<Block> blocks() {
        String text = read();
        List<Block> blocks = new ArrayList<>();
        Matcher begin = BEGIN.matcher(text);
        for (int end = 0; begin.find(end); ) {
            String label = begin.group(1);
            end = text.indexOf("-----END " + label + "-----", begin.end());
            if (end < 0) {
                throw error("it ends in the middle of its " + label);
            }
            blocks.add(decode(label, text.substring(begin.end(), end)));
        }
        return blocks;
    }

    private Block decode(String label, String body) {
        String cipher = "";
        var base64 = new StringBuilder();
        for (String line : body.lines().map(String::strip).toList()) {
            if (line.startsWith(CIPHER_HEADER)) {
                cipher = line.substring(CIPHER_HEADER.length()).strip();
            } else if (!line.contains(":")) {
                base64.append(line.replace(" ", ""));
            }
        }
        try {
            return new Block(label, cipher, Base64.getDecoder().decode(base64.toString()));
        } catch (IllegalArgumentException e) {
            throw error("its " + label + " is not valid Base64");
        }
    }

    private String read() {
        try {
            var attributes = Files.readAttributes(path, BasicFileAttributes.class);
            if (!attributes.isRegularFile()) {
                throw error("it is not a regular file");
            } else if (attributes.size() > MAX_BYTES) {
                throw error("it is larger than 4 MB");
            }
            return Files.readString(path, ISO_8859_1);
        } catch (IOException e) {
            throw error(ConfigException.reason(e));
        }
    }
}
