package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;

/** Receives members of a sorted set, which it must not change. */
public interface ScoreVisitor {
    /** Returns whether to continue. The member is a view, valid only until this returns. */
    boolean visit(Bytes member, double score);
}
