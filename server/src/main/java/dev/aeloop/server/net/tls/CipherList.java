package dev.aeloop.server.net.tls;

import dev.aeloop.server.base.config.ConfigException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads OpenSSL's cipher lists, such as {@code ECDHE+AESGCM:!aNULL}, over the JDK's suites. */
final class CipherList {
    private static final Pattern JDK_NAME =
            Pattern.compile(
                    "TLS_(ECDHE|DHE)_(RSA|ECDSA|DSS)_WITH_"
                            + "(?:AES_(128|256)_(GCM|CBC)|CHACHA20_POLY1305)_(SHA\\d*)");

    /** A suite for TLS 1.2, with the OpenSSL names and aliases that select it. */
    private record Suite(String name, int bits, Set<String> words) {
        boolean matches(String term) {
            return words.containsAll(List.of(term.split("\\+", -1)));
        }
    }

    private CipherList() {}

    /** Returns those of {@code available} that the list selects, in the list's order. */
    static List<String> select(String list, List<String> available) {
        List<Suite> allowed = new ArrayList<>();
        available.stream()
                .map(JDK_NAME::matcher)
                .filter(Matcher::matches)
                .forEach(name -> allowed.add(describe(name)));
        Set<Suite> chosen = new LinkedHashSet<>();
        for (String term : list.split("[:,; ]|(?=@)", -1)) {
            Predicate<Suite> named = suite -> suite.matches(term.replaceFirst("^[-+!]", ""));
            if (term.equals("@STRENGTH")) {
                chosen.stream()
                        .sorted(Comparator.comparingInt(Suite::bits).reversed())
                        .toList()
                        .forEach(suite -> moveToEnd(suite, chosen));
            } else if (term.startsWith("@") && !term.matches("@SECLEVEL=[01]")) {
                throw new ConfigException(
                        "tls-ciphers: of the words with @, only @STRENGTH and @SECLEVEL=0 or 1 can be"
                                + " honoured");
            } else if (term.startsWith("!")) {
                allowed.removeIf(named);
                chosen.removeIf(named);
            } else if (term.startsWith("-")) {
                chosen.removeIf(named);
            } else if (term.startsWith("+")) {
                chosen.stream().filter(named).toList().forEach(suite -> moveToEnd(suite, chosen));
            } else {
                allowed.stream().filter(named).forEach(chosen::add);
            }
        }
        return chosen.stream().map(Suite::name).toList();
    }

    private static Suite describe(Matcher name) {
        String exchange = name.group(1);
        String signature = name.group(2);
        String bits = name.group(3);
        String hash = name.group(5);
        List<String> words = new ArrayList<>(List.of("ALL", "DEFAULT", "HIGH", name.group()));
        words.addAll(
                exchange.equals("ECDHE")
                        ? List.of("ECDHE", "EECDH", "ECDH", "kECDHE", "kEECDH")
                        : List.of("DHE", "EDH", "DH", "kDHE", "kEDH"));
        words.add("a" + signature);
        if (!signature.equals("RSA")) { // That word alone means RSA key exchange.
            words.add(signature);
        }
        String start = exchange + "-" + signature + "-";
        if (bits == null) {
            words.addAll(List.of(start + "CHACHA20-POLY1305", "CHACHA20"));
        } else if (name.group(4).equals("GCM")) {
            words.addAll(
                    List.of(start + "AES" + bits + "-GCM-" + hash, "AESGCM", "AES", "AES" + bits));
        } else {
            words.addAll(
                    List.of(start + "AES" + bits + "-" + hash, "CBC", hash, "AES", "AES" + bits));
        }
        if (!hash.equals("SHA")) {
            words.add("TLSv1.2");
        } else if (exchange.equals("ECDHE")) {
            words.addAll(List.of("SHA1", "TLSv1", "TLSv1.0"));
        } else {
            words.addAll(List.of("SHA1", "SSLv3"));
        }
        return new Suite(
                name.group(), bits == null ? 256 : Integer.parseInt(bits), Set.copyOf(words));
    }

    private static void moveToEnd(Suite suite, Set<Suite> ordered) {
        ordered.remove(suite);
        ordered.add(suite);
    }
}
