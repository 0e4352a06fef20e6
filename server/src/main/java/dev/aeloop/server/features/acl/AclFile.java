package dev.aeloop.server.features.acl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Words;
import dev.aeloop.server.base.config.ConfigException;
import dev.aeloop.server.base.config.TextFiles;
import dev.aeloop.server.base.config.UserLine;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The file of {@code aclfile}: one user to a line, with no quoting. */
final class AclFile {
    private static final int MAX_REPORTED_ERRORS = 10;

    private final Path path;

    AclFile(Path path) {
        this.path = path;
    }

    /**
     * Returns the users that it declares.
     *
     * @throws ConfigException that names the faulty lines
     */
    Collection<User> read(Users users) {
        List<String> lines = lines();
        Map<String, User> declared = new HashMap<>();
        List<String> errors = new ArrayList<>();
        for (int i = 0; i < lines.size() && errors.size() < MAX_REPORTED_ERRORS; i++) {
            List<String> words = RuleSyntax.split(lines.get(i));
            try {
                if (!words.isEmpty() && !words.get(0).startsWith("#")) {
                    User user = users.declare(lineOf(words));
                    if (declared.put(user.name, user) != null) {
                        throw new RuleException("Duplicate user '" + printable(user) + "' found");
                    }
                }
            } catch (RuleException e) {
                errors.add(path + ":" + (i + 1) + ": " + e.getMessage() + ".");
            }
        }
        if (!errors.isEmpty()) {
            throw new ConfigException(String.join(" ", errors));
        }
        return declared.values();
    }

    private List<String> lines() {
        try (InputStream input = Files.newInputStream(path)) {
            return TextFiles.lines(input);
        } catch (IOException e) {
            throw new ConfigException(
                    "Error loading ACLs, opening file '" + path + "': " + ConfigException.reason(e),
                    e);
        }
    }

    private static UserLine lineOf(List<String> words) {
        if (words.size() < 2 || !Bytes.of(words.get(0)).is("user")) {
            throw new RuleException("should start with user keyword followed by the username");
        }
        return new UserLine(words.get(1), words.subList(2, words.size()));
    }

    private static String printable(User user) {
        String quoted = Words.quote(Bytes.of(user.name));
        return quoted.substring(1, quoted.length() - 1);
    }

    /** Replaces the whole file, or leaves it as it was. */
    void write(List<User> users) throws IOException {
        var text = new StringBuilder();
        users.forEach(user -> text.append(String.join(" ", user.line().words())).append('\n'));
        Path file = Files.exists(path) ? path.toRealPath() : path;
        TextFiles.replace(file, text.toString().getBytes(ISO_8859_1));
    }

    @Override
    public String toString() {
        return path.toString();
    }
}
