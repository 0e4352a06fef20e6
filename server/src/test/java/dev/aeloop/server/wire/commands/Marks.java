package dev.aeloop.server.wire.commands;

import dev.aeloop.server.testing.Reply;
import dev.aeloop.server.testing.Reply.Type;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Takes out of a reply what may rightly differ between servers or runs. See docs/testing.md. */
final class Marks {
    private Marks() {}

    /** Applies a mark, given as its name and arguments. An error is always compared in full. */
    static Reply apply(List<String> mark, Reply reply) {
        if (reply.type() == Type.ERROR) {
            return reply;
        }
        List<String> arguments = mark.subList(1, mark.size());
        return switch (mark.get(0)) {
            case "unordered" -> sorted(reply, reply.type() == Type.MAP ? 2 : 1);
            case "unordered-pairs" -> sorted(reply, 2);
            case "in" -> inItem(reply, arguments.get(0), mark.subList(2, mark.size()));
            case "item" -> reply.item(Integer.parseInt(arguments.get(0)));
            case "type" -> masked(reply.type().name().toLowerCase(Locale.ROOT));
            case "between" -> eachScalar(reply, scalar -> between(scalar, arguments));
            case "mask" -> eachScalar(reply, scalar -> mask(scalar, arguments.get(0)));
            case "keep" -> keep(reply, Pattern.compile(arguments.get(0)));
            default -> throw new IllegalArgumentException("unknown mark: " + mark);
        };
    }

    private static Reply sorted(Reply reply, int groupSize) {
        List<Reply> items = reply.items();
        return reply.withItems(
                IntStream.iterate(0, at -> at < items.size(), at -> at + groupSize)
                        .mapToObj(at -> items.subList(at, Math.min(at + groupSize, items.size())))
                        .sorted(Comparator.comparing(List::toString))
                        .flatMap(List::stream)
                        .toList());
    }

    private static Reply inItem(Reply reply, String index, List<String> mark) {
        List<Reply> items = new ArrayList<>(reply.items());
        for (int i = 0; i < items.size(); i++) {
            if (index.equals("*") || index.equals("" + i)) {
                items.set(i, apply(mark, items.get(i)));
            }
        }
        return reply.withItems(items);
    }

    private static Reply eachScalar(Reply reply, UnaryOperator<Reply> change) {
        if (reply.items().isEmpty()) {
            return change.apply(reply);
        }
        return reply.withItems(
                reply.items().stream().map(item -> eachScalar(item, change)).toList());
    }

    private static Reply between(Reply scalar, List<String> bounds) {
        boolean inside =
                scalar.type() == Type.INTEGER
                        && scalar.integer() >= Long.parseLong(bounds.get(0))
                        && scalar.integer() <= Long.parseLong(bounds.get(1));
        return inside ? masked(String.join("..", bounds)) : scalar;
    }

    private static Reply mask(Reply scalar, String regex) {
        return Reply.scalar(scalar.type(), scalar.text().replaceAll(regex, "<any>"));
    }

    private static Reply keep(Reply reply, Pattern pattern) {
        if (!reply.items().isEmpty()) {
            return reply.withItems(
                    reply.items().stream()
                            .filter(item -> pattern.matcher(item.text()).matches())
                            .toList());
        }
        List<String> found =
                pattern.matcher(reply.text()).results().map(MatchResult::group).toList();
        return Reply.scalar(reply.type(), String.join(" ", found));
    }

    private static Reply masked(String description) {
        return Reply.scalar(Type.MASKED, description);
    }
}
