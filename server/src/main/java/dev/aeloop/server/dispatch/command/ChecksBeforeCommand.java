package dev.aeloop.server.dispatch.command;

import static java.util.Objects.requireNonNull;

import dev.aeloop.server.dispatch.client.Client;
import dev.aeloop.server.dispatch.client.ClientFlag;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs the checks before a command, in their one order: arity, a protected command, a command that
 * no transaction may hold, authentication and rights, a replica's or monitor's use of keys, and
 * then each {@link CheckStage}. A check refuses by throwing a {@link CommandException}.
 */
final class ChecksBeforeCommand {
    private record Entry(CheckStage stage, CommandCheck gate) {}

    private final OutOfMemoryCheck headroom;
    private final List<Entry> entries = new ArrayList<>();

    /** The entries' gates. It is replaced and never changed, so a gate may leave as it is asked. */
    private CommandCheck[] gates = {};

    private boolean mayPostpone;
    private @Nullable AclChecker authority;

    ChecksBeforeCommand(OutOfMemoryCheck headroom) {
        this.headroom = headroom;
    }

    void add(CheckStage stage, CommandCheck gate) {
        if (entries.stream().noneMatch(entry -> entry.gate == gate)) {
            entries.add(new Entry(stage, gate));
            arrange();
        }
    }

    void remove(CommandCheck gate) {
        if (!entries.isEmpty() && entries.removeIf(entry -> entry.gate == gate)) {
            arrange();
        }
    }

    private void arrange() {
        entries.sort(Comparator.comparing(Entry::stage));
        gates = entries.stream().map(Entry::gate).toArray(CommandCheck[]::new);
        mayPostpone = entries.stream().anyMatch(entry -> entry.stage.postpones());
    }

    /** Tells whether any gate that is in use could postpone a request. */
    boolean mayPostpone() {
        return mayPostpone;
    }

    void setAuthority(AclChecker authority) {
        this.authority = authority;
    }

    AclChecker authority() {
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
        if (command.has(CommandFlag.NO_MULTI) && client.is(ClientFlag.MULTI)) {
            throw new CommandException("ERR Command not allowed inside a transaction");
        }
        checkRights(call);
        if (command.has(CommandFlag.DENYOOM)) {
            headroom.check(call);
        }
        if (client.is(ClientFlag.REPLAYING)) {
            return true;
        }
        if (client.hasFlags()) {
            checkFeedClient(client, command);
        }
        for (CommandCheck gate : gates) {
            gate.check(call);
            if (client.isPostponed() || call.isBlocked()) {
                return false;
            }
        }
        return true;
    }

    /** Redis counts a monitor as a kind of replica, and says so. */
    private static void checkFeedClient(Client client, Command command) {
        if ((client.is(ClientFlag.REPLICA) || client.is(ClientFlag.MONITOR))
                && (command.has(CommandFlag.READONLY)
                        || command.has(CommandFlag.WRITE)
                        || command.has(CommandFlag.MAY_REPLICATE))) {
            throw new CommandException("ERR Replica can't interact with the keyspace");
        }
    }

    /** Checks a script's command, whose arity is right. */
    void checkScripted(Call call, CallingScript script) {
        checkRights(call);
        if (call.command().has(CommandFlag.DENYOOM) && !script.hasWritten()) {
            headroom.check(call);
        }
        if (!call.client().is(ClientFlag.REPLAYING)) {
            for (CommandCheck gate : gates) {
                gate.checkScripted(call, script);
            }
        }
    }

    void checkRights(Call call) {
        if (!call.client().isUnrestricted()) {
            authority().check(call);
        }
    }
}
