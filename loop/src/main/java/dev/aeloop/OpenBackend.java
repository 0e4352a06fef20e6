package dev.aeloop;

import dev.aeloop.poll.Poller;
import dev.aeloop.transport.Transport;

/** An open {@link Backend}: the poller waits for descriptors, and the transport moves bytes. */
record OpenBackend(Poller poller, Transport transport) {}
