package dev.aeloop.server.types.zsets;

import dev.aeloop.server.base.bytes.Bytes;

/**
 * One way to lay a sorted set out in its pages. The methods are described in {@link ZsetValue}. One
 * that runs out of memory has changed nothing. Where a method takes both an id and a member, the id
 * is that member's.
 */
sealed interface ZsetEncoding permits PackedZset, TreeZset {
    int size();

    int find(Bytes member);

    Bytes member(int id, Bytes view);

    double score(int id);

    int rank(int id, Bytes member);

    int countBelow(double score, boolean orEqual);

    int countBelow(Bytes member, boolean orEqual);

    void add(Bytes member, double score);

    void rescore(int id, Bytes member, double score);

    void remove(int id, Bytes member);

    void removeRanks(int from, int to);

    void visit(int from, int to, boolean reversed, Bytes view, ScoreVisitor visitor);

    int nextToSave(int id);
}
