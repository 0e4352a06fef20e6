package dev.aeloop.server.dispatch.propagation;

/** Who reads a journal. A script can keep its changes from either. */
public enum PropagationTarget {
    AOF,
    REPLICAS
}
