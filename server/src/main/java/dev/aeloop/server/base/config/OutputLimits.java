package dev.aeloop.server.base.config;

import java.util.List;
import java.util.Locale;

/** The value of {@code client-output-buffer-limit}: a limit for each class of client. */
public record OutputLimits(OutputLimit normal, OutputLimit replica, OutputLimit pubsub) {
    public static final OutputLimits DEFAULTS =
            new OutputLimits(
                    new OutputLimit(0, 0, 0),
                    new OutputLimit(256 << 20, 64 << 20, 60),
                    new OutputLimit(32 << 20, 8 << 20, 60));

    private static final int WORDS_PER_CLASS = 4;

    /** Returns these limits, with those of the classes that the words name replaced. */
    OutputLimits with(List<String> words) {
        if (words.isEmpty() || words.size() % WORDS_PER_CLASS != 0) {
            throw new ConfigException("Wrong number of arguments in buffer limit configuration.");
        }
        OutputLimits limits = this;
        for (int i = 0; i < words.size(); i += WORDS_PER_CLASS) {
            limits = limits.withClass(words.get(i), words.subList(i + 1, i + WORDS_PER_CLASS));
        }
        return limits;
    }

    private OutputLimits withClass(String name, List<String> numbers) {
        return switch (name.toLowerCase(Locale.ROOT)) {
            case "normal" -> new OutputLimits(parse(numbers), replica, pubsub);
            case "replica", "slave" -> new OutputLimits(normal, parse(numbers), pubsub);
            case "pubsub" -> new OutputLimits(normal, replica, parse(numbers));
            default ->
                    throw new ConfigException(
                            "Invalid client class specified in buffer limit configuration.");
        };
    }

    private static OutputLimit parse(List<String> numbers) {
        try {
            return new OutputLimit(
                    ValueType.amount(Utf8.encode(numbers.get(0)), 0, Long.MAX_VALUE),
                    ValueType.amount(Utf8.encode(numbers.get(1)), 0, Long.MAX_VALUE),
                    ValueType.number(Utf8.encode(numbers.get(2)), 0, Integer.MAX_VALUE));
        } catch (ConfigException e) {
            throw new ConfigException(
                    "Error in hard, soft or soft_seconds setting in buffer limit configuration.",
                    e);
        }
    }

    @Override
    public String toString() {
        return "normal " + normal + " slave " + replica + " pubsub " + pubsub;
    }
}
