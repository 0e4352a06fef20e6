package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;

/**
 * An encoding of a sorted set. The methods are described in {@link ZsetValue}. One that runs out of
 * heap has changed nothing.
 */
sealed interface ZsetEncoding permits PackedZset, TreeZset {
    int size();

    long memoryBytes();

    double score(Bytes member);

    int rank(Bytes member);

    int countBelow(double score, boolean orEqual);

    int countBelow(Bytes member, boolean orEqual);

    void add(Bytes member, double score);

    void rescore(Bytes member, double score);

    boolean remove(Bytes member);

    void removeRanks(int from, int to);

    void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor);

    long scan(long cursor, long count, Bytes view, ScoreVisitor visitor);

    ZsetEncoding copy();
}
