package dev.aeloop.server.dispatch.command;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.Mode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs the checks before a command, in their one order: arity, a protected command, a command that
 * no transaction may hold, authentication and rights, a replica's or monitor's use of keys, and
 * then each {@link Stage}. A check refuses by throwing a {@link CommandException}.
 */
final class Checks {
    private record Entry(Stage stage, Gate gate) {}

    private final Headroom headroom;
    private final List<Entry> entries = new ArrayList<>();

    /** The entries' gates. It is replaced and never changed, so a gate may leave as it is asked. */
    private Gate[] gates = {};

    private boolean mayPostpone;
    private @Nullable Authority authority;

    Checks(Headroom headroom) {
        this.headroom = headroom;
    }

    void add(Stage stage, Gate gate) {
        if (entries.stream().noneMatch(entry -> entry.gate == gate)) {
            entries.add(new Entry(stage, gate));
            arrange();
        }
    }

    void remove(Gate gate) {
        if (!entries.isEmpty() && entries.removeIf(entry -> entry.gate == gate)) {
            arrange();
        }
    }

    private void arrange() {
        entries.sort(Comparator.comparing(Entry::stage));
        gates = entries.stream().map(Entry::gate).toArray(Gate[]::new);
        mayPostpone = entries.stream().anyMatch(entry -> entry.stage.postpones());
    }

    /** Tells whether any gate that is in use could postpone a request. */
    boolean mayPostpone() {
        return mayPostpone;
    }

    void setAuthority(Authority authority) {
        this.authority = authority;
    }

    Authority authority() {
        return requireNonNull(authority);
    }

    /** Returns true if a request may run now, and false if a gate has postponed it. */
    boolean admit(Call call) {
        Command command = call.command();
        Client client = call.client();
        if (!command.accepts(call.count())) {
            throw Errors.arity(command);
        }
        if (command.protection != null) {
            command.protection.check(call);
        }
        if (command.has(Flag.NO_MULTI) && client.is(Mode.MULTI)) {
            throw new CommandException("ERR Command not allowed inside a transaction");
        }
        checkRights(call);
        headroom.check(call);
        if (client.is(Mode.REPLAYING)) {
            return true;
        }
        if (client.hasModes()) {
            checkFeedClient(client, command);
        }
        for (Gate gate : gates) {
            gate.check(call);
            if (client.isPostponed() || call.isBlocked()) {
                return false;
            }
        }
        return true;
    }

    /** Redis counts a monitor as a kind of replica, and says so. */
    private static void checkFeedClient(Client client, Command command) {
        if ((client.is(Mode.REPLICA) || client.is(Mode.MONITOR))
                && (command.has(Flag.READONLY)
                        || command.has(Flag.WRITE)
                        || command.has(Flag.MAY_REPLICATE))) {
            throw new CommandException("ERR Replica can't interact with the keyspace");
        }
    }

    /** Checks a script's command, whose arity is right. */
    void checkScripted(Call call, CallingScript script) {
        checkRights(call);
        if (!script.hasWritten()) {
            headroom.check(call);
        }
        if (!call.client().is(Mode.REPLAYING)) {
            for (Gate gate : gates) {
                gate.checkScripted(call, script);
            }
        }
    }

    void checkRights(Call call) {
        if (!call.client().isTrusted()) {
            authority().check(call);
        }
    }
}
