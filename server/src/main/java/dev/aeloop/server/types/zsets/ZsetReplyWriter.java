package dev.aeloop.server.types.zsets;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.RespWriter;
import org.jspecify.annotations.Nullable;

/** Writes members of a sorted set as an array, and makes no garbage. */
final class ZsetReplyWriter implements ScoreVisitor {
    enum Shape {
        MEMBERS,
        /** Members and scores, alternating. */
        FLAT,
        /** An array of two for each member. */
        PAIRS;

        static Shape of(RespWriter reply, boolean withScores) {
            return !withScores ? MEMBERS : reply.isResp3() ? PAIRS : FLAT;
        }
    }

    private final Bytes view = new Bytes();
    private @Nullable RespWriter reply;
    private Shape shape = Shape.MEMBERS;

    /** Writes the header for {@code count} members, which {@link #write} then supplies. */
    ZsetReplyWriter begin(RespWriter reply, Shape shape, long count) {
        reply.array(shape == Shape.FLAT ? 2 * count : count);
        continueArray(reply, shape);
        return this;
    }

    /** Prepares to write members into an array whose header the caller has written. */
    void continueArray(RespWriter reply, Shape shape) {
        this.reply = reply;
        this.shape = shape;
    }

    void write(ZsetValue set, int from, int to, boolean reversed) {
        set.visit(from, to, reversed, view, this);
    }

    @Override
    public boolean visit(Bytes member, double score) {
        RespWriter out = requireNonNull(reply);
        if (shape == Shape.PAIRS) {
            out.array(2);
        }
        out.bulk(member);
        if (shape != Shape.MEMBERS) {
            out.decimal(score);
        }
        return true;
    }
}
