package dev.aeloop.server.dispatch.blocking;

import dev.aeloop.EventLoop;
import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.stats.InfoFields;
import dev.aeloop.server.base.time.Clock;
import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.Clients;
import dev.aeloop.server.dispatch.client.Hold;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandListener;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.KeyName;
import dev.aeloop.server.storage.keyspace.KeyObserver;
import dev.aeloop.server.storage.keyspace.Keyspace;
import dev.aeloop.server.storage.keyspace.Type;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Parks commands that have nothing to serve, and runs them again, in order of arrival, after a
 * request that changed one of their keys. A transaction is one request, so they see only its end.
 */
public final class Blocking {
    private final EventLoop loop;
    private final Keyspace keyspace;
    private final Dispatcher dispatcher;
    private final Clock clock;
    private final Map<Client, BlockedClient> waiters = new HashMap<>();
    private final Map<KeyName, BlockedQueue> lines = new HashMap<>();
    private final Deque<BlockedQueue> ready = new ArrayDeque<>();
    private final Map<Client, BooleanSupplier> conditions = new LinkedHashMap<>();
    private final Changes changes = new Changes();
    private boolean observing;

    public Blocking(
            EventLoop loop,
            Keyspace keyspace,
            Dispatcher dispatcher,
            Clients clients,
            Clock clock) {
        this.loop = loop;
        this.keyspace = keyspace;
        this.dispatcher = dispatcher;
        this.clock = clock;
        clients.onResetOrClose(this::forget);
    }

    /** Leaves a call that {@linkplain Call#mayBlock may block} without a reply for now. */
    public void block(Call call, BlockSpec wait) {
        if (!call.isRetry()) {
            park(new BlockedClient(call, wait), wait);
        }
        call.markBlocked();
    }

    /** Blocks on a range of the request's words, or if it may not, answers as a time-out does. */
    public void blockOnKeys(Call call, int from, int to, Type type, long timeoutMillis) {
        if (call.mayBlock()) {
            block(call, new BlockSpec(call.argsFrom(0).subList(from, to), type, timeoutMillis));
        } else {
            call.reply().nilArray();
        }
    }

    /** Is {@link #block} until a condition holds or the time is up. Either gets the one answer. */
    public void blockUntil(
            Call call, long timeoutMillis, BooleanSupplier condition, Command.Handler answer) {
        block(call, BlockSpec.forTimeout(timeoutMillis, answer));
        conditions.put(call.client(), condition);
    }

    /** Ends the waits whose conditions now hold. */
    public void pollConditions() {
        if (!conditions.isEmpty()) {
            conditions.entrySet().stream()
                    .filter(entry -> entry.getValue().getAsBoolean())
                    .map(Map.Entry::getKey)
                    .toList()
                    .forEach(client -> unblock(client, null));
        }
    }

    /** Has every request that waits for a key try again soon, as it must after a pause. */
    public void retryAll() {
        lines.values().forEach(this::markReady);
        loop.execute(this::serveReady);
    }

    /** Ends every wait with an error, and then the connection. */
    public void disconnectAll(String error) {
        for (Client client : List.copyOf(waiters.keySet())) {
            unblock(client, error);
            loop.execute(client::closeAfterReply);
        }
    }

    /** Ends a client's wait as its time-out would, or with an error. Is false if it has none. */
    public boolean unblock(Client client, @Nullable String error) {
        BlockedClient waiter = waiters.get(client);
        if (waiter != null) {
            Command.Handler answer =
                    call -> {
                        if (error != null) {
                            throw new CommandException(error);
                        }
                        waiter.onTimeout.run(call);
                    };
            // As a task, since another client's command may be running.
            forget(client);
            loop.execute(() -> {
                clock.update();
                dispatcher.endWait(client, waiter.command, waiter.request, answer);
                client.release(Hold.BLOCKED);
            });
        }
        return waiter != null;
    }

    /** Brings every time-out nearer, and ends the waits that have then lasted long enough. */
    public void advanceTime(Duration time) {
        long nowMillis = loopMillis();
        List<BlockedClient> due = new ArrayList<>();
        for (BlockedClient waiter : waiters.values()) {
            if (waiter.timer != null) {
                waiter.dueMillis -= time.toMillis();
                if (waiter.dueMillis <= nowMillis) {
                    due.add(waiter);
                } else {
                    waiter.timer.reset(Duration.ofMillis(waiter.dueMillis - nowMillis));
                }
            }
        }
        due.forEach(waiter -> unblock(waiter.client, null));
    }

    private long loopMillis() {
        return TimeUnit.NANOSECONDS.toMillis(loop.nanoTime());
    }

    /** Stops observing once nobody waits. The cron calls it, so that a busy queue need not. */
    public void stopObservingIfIdle() {
        if (observing && waiters.isEmpty()) {
            observing = false;
            keyspace.stopObserving(changes);
            dispatcher.removeListener(changes);
        }
    }

    public void describe(InfoFields out) {
        out.add(
                        "clients_in_timeout_table",
                        waiters.values().stream().filter(waiter -> waiter.timer != null).count())
                .add("total_blocking_keys", lines.size())
                .add(
                        "total_blocking_keys_on_nokey",
                        lines.values().stream()
                                .filter(line -> line.wakesWhenGoneCount > 0)
                                .count());
    }

    private void park(BlockedClient waiter, BlockSpec wait) {
        Client client = waiter.client;
        waiters.put(client, waiter);
        for (Bytes key : wait.keys()) {
            KeyName name = client.db().nameOf(key);
            BlockedQueue line = lines.get(name);
            if (line == null) {
                line = new BlockedQueue(name.copy());
                lines.put(line.name, line);
            }
            if (line.last == null || line.last.waiter != waiter) {
                waiter.places.add(line.add(waiter));
            }
        }
        if (wait.timeoutMillis() > 0) {
            waiter.dueMillis = loopMillis() + wait.timeoutMillis();
            waiter.timer =
                    loop.after(
                            Duration.ofMillis(wait.timeoutMillis()), () -> unblock(client, null));
        }
        client.hold(Hold.BLOCKED);
        if (!observing) {
            observing = true;
            keyspace.observe(changes);
            dispatcher.addListener(changes);
        }
    }

    private void forget(Client client) {
        conditions.remove(client);
        BlockedClient waiter = waiters.remove(client);
        if (waiter == null) {
            return;
        }
        for (BlockedQueue.Node place : waiter.places) {
            place.line.remove(place);
            if (place.line.first == null) {
                lines.remove(place.line.name);
            }
        }
        if (waiter.timer != null) {
            waiter.timer.cancel();
        }
    }

    /** Serving one may make another line ready, as BLMOVE does. */
    private void serveReady() {
        while (!ready.isEmpty()) {
            BlockedQueue line = ready.remove();
            line.ready = false;
            for (BlockedQueue.Node place = line.first; place != null; place = place.next) {
                Type type = line.name.db().type(line.name.key(), Access.PEEK);
                if (type == null && line.wakesWhenGoneCount == 0) {
                    break;
                }
                BlockedClient waiter = place.waiter;
                // What is popped for a client that has left would be lost.
                if ((type == waiter.type || waiter.wakesWhenGone)
                        && !waiter.client.isHeld(Hold.CLOSING)) {
                    retry(waiter);
                }
            }
        }
    }

    private void retry(BlockedClient waiter) {
        if (dispatcher.retry(waiter.client, waiter.command, waiter.request)) {
            forget(waiter.client);
            waiter.client.release(Hold.BLOCKED);
        }
    }

    private void markReady(@Nullable BlockedQueue line) {
        if (line != null && !line.ready) {
            line.ready = true;
            ready.add(line);
        }
    }

    private final class Changes implements KeyObserver, CommandListener {
        @Override
        public void changed(Database db, Bytes key, KeyEvent event) {
            BlockedQueue line = lines.get(db.nameOf(key));
            markReady(line);
            if (line != null && event.isExpiryOrEviction()) {
                loop.execute(Blocking.this::serveReady); // There may be no request to follow.
            }
        }

        @Override
        public void beforeFlush(Database db) {
            lines.values().stream()
                    .filter(line -> line.name.db() == db)
                    .forEach(Blocking.this::markReady);
        }

        @Override
        public void swapped(Database first, Database second) {
            beforeFlush(first);
            beforeFlush(second);
        }

        @Override
        public void answered(Client client) {
            serveReady();
        }
    }
}
