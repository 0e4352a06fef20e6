package dev.aeloop.server.types.sort;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Value;
import dev.aeloop.server.storage.keyspace.WrongTypeException;
import dev.aeloop.server.types.lists.ListValue;
import dev.aeloop.server.types.sets.SetValue;
import dev.aeloop.server.types.zsets.ZsetValue;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** Puts a collection's elements in the order that the options ask for, and applies LIMIT. */
final class Sorter {
    /** If LIMIT needs under one in this many elements, a heap of the least beats a full sort. */
    private static final int HEAP_DIVISOR = 8;

    private static final Comparator<Item> BY_SCORE =
            (a, b) ->
                    a.score == b.score
                            ? Arrays.compareUnsigned(a.element, b.element)
                            : Double.compare(a.score, b.score);

    /** Compares by text. An element whose BY key is missing comes first. */
    private static final Comparator<Item> BY_TEXT =
            (a, b) -> Arrays.compareUnsigned(a.text, b.text);

    private final Database db;
    private final SortOptions options;
    private final boolean isScripted;

    Sorter(Call call, SortOptions options) {
        db = call.db();
        isScripted = call.isScripted();
        this.options = options;
    }

    List<byte[]> of(Value collection) {
        if (options.unsorted && collection instanceof ZsetValue set) {
            return pageOf(set);
        }
        List<byte[]> elements = elementsOf(collection);
        int from = options.from(elements.size());
        int to = options.to(elements.size());
        boolean isSet = collection instanceof SetValue;
        if (!options.unsorted) {
            return sorted(elements, isSet, to).subList(from, to);
        }
        if (isSet && options.destination == null && !isScripted) {
            return elements.subList(from, to);
        }
        if (isSet) {
            // A set's order differs between servers, but what is stored or seen by a script must
            // not.
            elements.sort(Arrays::compareUnsigned);
        }
        if (options.descending) {
            Collections.reverse(elements);
        }
        return elements.subList(from, to);
    }

    /** Reads only what LIMIT keeps, since BY with no star is how clients page through a set. */
    private List<byte[]> pageOf(ZsetValue set) {
        int count = options.to(set.size()) - options.from(set.size());
        int from =
                options.descending ? set.size() - options.to(set.size()) : options.from(set.size());
        List<byte[]> page = new ArrayList<>(count);
        set.visit(
                from,
                from + count,
                options.descending,
                new Bytes(),
                (member, unused) -> page.add(member.toArray()));
        return page;
    }

    private static List<byte[]> elementsOf(Value collection) {
        List<byte[]> elements = new ArrayList<>();
        if (collection instanceof ListValue list) {
            list.forEach(element -> elements.add(element.toArray()));
        } else if (collection instanceof SetValue set) {
            set.forEach(member -> elements.add(member.toArray()));
        } else if (collection instanceof ZsetValue set) {
            set.visit((member, score) -> elements.add(member.toArray()));
        } else {
            throw new WrongTypeException();
        }
        return elements;
    }

    /** Returns at least the first {@code count} elements in order. */
    private List<byte[]> sorted(List<byte[]> elements, boolean isSet, int count) {
        Comparator<Item> weights = options.alphabetical ? BY_TEXT : BY_SCORE;
        // Ties keep the collection's order, unless it is a set's, which a replay would not repeat.
        Comparator<Item> ties =
                isSet
                        ? (a, b) -> Arrays.compareUnsigned(a.element, b.element)
                        : Comparator.comparingInt(Item::index);
        Comparator<Item> order =
                (options.descending ? weights.reversed() : weights).thenComparing(ties);
        List<Item> items = new ArrayList<>(elements.size());
        for (byte[] element : elements) {
            items.add(weigh(element, items.size()));
        }
        if (count < items.size() / HEAP_DIVISOR) {
            items = least(items, count, order);
        }
        items.sort(order);
        return items.stream().map(Item::element).toList();
    }

    private static List<Item> least(List<Item> items, int count, Comparator<Item> order) {
        var kept = new PriorityQueue<Item>(count + 1, order.reversed());
        for (Item item : items) {
            if (kept.size() < count) {
                kept.add(item);
            } else if (count > 0 && order.compare(item, kept.element()) < 0) {
                kept.remove();
                kept.add(item);
            }
        }
        return new ArrayList<>(kept);
    }

    private Item weigh(byte[] element, int index) {
        SortPattern by = options.by;
        Bytes weight = by == null ? Bytes.of(element) : by.lookUp(db, Bytes.of(element));
        if (weight == null) {
            return new Item(element, index, 0, null);
        }
        return options.alphabetical
                ? new Item(element, index, 0, by == null ? element : weight.toArray())
                : new Item(element, index, score(weight), null);
    }

    /**
     * Parses a weight. It may be empty or start with spaces, but must not overflow or underflow.
     */
    private static double score(Bytes weight) {
        double score = Doubles.parse(weight);
        if (Double.isNaN(score)) {
            String text = weight.quotable();
            score = text.isEmpty() ? 0 : Doubles.parse(Bytes.of(text.replaceFirst("^\\s++", "")));
        }
        if (Double.isNaN(score) || (score != 0 && Math.abs(score) < Double.MIN_NORMAL)) {
            throw new CommandException("ERR One or more scores can't be converted into double");
        }
        return score;
    }

    @SuppressWarnings("ArrayRecordComponent") // Items are never tested for equality.
    private record Item(byte[] element, int index, double score, byte @Nullable [] text) {}
}
