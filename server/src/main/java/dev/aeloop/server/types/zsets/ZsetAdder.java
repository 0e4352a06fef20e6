package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Arithmetic;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Doubles;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.propagation.Propagator;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.Type;

/** Adds members for ZADD, ZINCRBY and GEOADD. The options are bits of an int. */
public final class ZsetAdder {
    public static final int NX = 1;
    public static final int XX = 2;
    public static final int CH = 4;
    static final int GT = 8;
    static final int LT = 16;
    static final int INCR = 32;

    private static final KeyEvent ZADD = new KeyEvent(KeyEvent.Kind.ZSET, "zadd");
    private static final KeyEvent ZINCR = new KeyEvent(KeyEvent.Kind.ZSET, "zincr");

    private final double[] fewScores = new double[32];

    /** Returns the option that a word names, if it is among those allowed, or else 0. */
    public static int option(Bytes word, int allowed) {
        if (word.length() == 0 || word.at(0) <= '9') {
            return 0;
        }
        int option = word.is("nx") ? NX : word.is("xx") ? XX : word.is("ch") ? CH : 0;
        return allowed
                & (word.is("gt") ? GT : word.is("lt") ? LT : word.is("incr") ? INCR : option);
    }

    /** Returns an array for a request's scores, which are all parsed before anything changes. */
    public double[] scores(int count) {
        return count <= fewScores.length ? fewScores : new double[count];
    }

    /**
     * Changes the set that the request's first key holds, and replies. The members are the words
     * from {@code first} on, {@code step} apart.
     */
    public void add(Call call, int options, double[] scores, int first, int step) {
        Bytes key = call.arg(1);
        ZsetValue set =
                has(options, XX)
                        ? call.db().edit(key, ZsetValue.class)
                        : call.db().editOrCreate(key, Type.ZSET, ZsetValue.class);
        int count = Arithmetic.ceilDiv(call.count() - first, step);
        int added = 0;
        int updated = 0;
        double result = Double.NaN;
        boolean negativeZero = false;
        if (set != null) {
            boolean converted = set.presize(count);
            try {
                for (int i = 0; i < count; i++) {
                    Bytes member = call.arg(first + i * step);
                    int id = set.find(member);
                    double old = id == ZsetValue.NONE ? Double.NaN : set.score(id);
                    result = newScore(old, scores[i], options);
                    if (Double.isNaN(result) || result == old) {
                        continue;
                    }
                    negativeZero |= ZsetValue.isNegativeZero(result);
                    if (Double.isNaN(old)) {
                        set.add(member, result);
                        added++;
                    } else {
                        set.rescore(id, member, result);
                        updated++;
                    }
                }
            } finally {
                // What was added before memory ran out is a change too.
                if (added + updated > 0) {
                    call.db().changed(key, has(options, INCR) ? ZINCR : ZADD, added + updated);
                } else if (converted && set.size() > 0) {
                    call.db().changedQuietly(key, 0);
                }
            }
            if (negativeZero) {
                propagateScores(call, set, first, step);
            }
        }
        if (!has(options, INCR)) {
            call.reply().integer(has(options, CH) ? added + updated : added);
        } else if (Double.isNaN(result)) {
            call.reply().nil();
        } else {
            call.reply().decimal(result);
        }
    }

    /** Propagates the scores as they were stored, since a replica may keep the sign of -0. */
    private static void propagateScores(Call call, ZsetValue set, int first, int step) {
        Propagator propagator = call.propagateAs("ZADD").with(call.arg(1));
        for (int at = first; at < call.count(); at += step) {
            double score = set.score(call.arg(at));
            if (!Double.isNaN(score)) {
                propagator.with(Doubles.toString(score)).with(call.arg(at));
            }
        }
    }

    static boolean has(int options, int anyOf) {
        return (options & anyOf) != 0;
    }

    /**
     * Returns the score to store, or NaN if the options forbid it. {@code old} is NaN for a new
     * member.
     */
    private static double newScore(double old, double given, int options) {
        if (Double.isNaN(old)) {
            return has(options, XX) ? Double.NaN : given;
        }
        if (has(options, NX)) {
            return Double.NaN;
        }
        double score = has(options, INCR) ? old + given : given;
        if (Double.isNaN(score)) {
            throw new CommandException("ERR resulting score is not a number (NaN)");
        }
        boolean forbidden =
                (has(options, GT) && score <= old) || (has(options, LT) && score >= old);
        return forbidden ? Double.NaN : score;
    }
}
