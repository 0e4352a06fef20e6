package dev.aeloop.server.durability.dump;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_OUTPUT;
import static dev.aeloop.server.dispatch.metadata.KeyUse.MIGRATES;
import static dev.aeloop.server.dispatch.metadata.KeyUse.TAKES_FROM;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.AclCategory;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.metadata.KeySpec;
import dev.aeloop.server.storage.keyspace.Access;
import dev.aeloop.server.storage.keyspace.Database;
import dev.aeloop.server.storage.keyspace.Type;
import dev.aeloop.server.storage.rdb.ListpackLayout;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Moves keys to another server. Nothing else runs meanwhile, so no client sees one in both. */
public final class MigrateCommand implements CommandFamily {
    private final Dumper dumper;
    private final MigrateConnectionCache peers;

    public MigrateCommand(Dumper dumper, MigrateConnectionCache peers) {
        this.dumper = dumper;
        this.peers = peers;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.GENERIC;
    }

    @Override
    public void declare(Declarer commands) {
        String usage =
                "migrate host port <key|\"\"> destination-db timeout [COPY] [REPLACE]"
                        + " [AUTH password | AUTH2 username password] [KEYS key [key ...]]";
        var afterKeys = new KeySpec.AfterKeyword("keys", -2);
        commands.add(usage, -6, this::migrate)
                .is(WRITE)
                .in(AclCategory.DANGEROUS)
                .key(MigrateOptions.KEY, TAKES_FROM)
                .keys(new KeySpec(afterKeys, new KeySpec.Range(-1, 1, 0), MIGRATES))
                .findsKeysBy(MigrateOptions::findKeys)
                .hints(RANDOM_OUTPUT)
                .does("Moves keys to another server.");
    }

    private void migrate(Call call) {
        MigrateOptions options = MigrateOptions.parse(call);
        List<Bytes> keys =
                options.keys().stream().filter(key -> call.db().exists(key, Access.READ)).toList();
        if (keys.isEmpty()) {
            call.reply().status("NOKEY");
            return;
        }
        List<Bytes> arrived = new ArrayList<>(keys.size());
        String error = transfer(call, options, keys, arrived);
        if (!options.copy() && !arrived.isEmpty()) {
            arrived.forEach(call.db()::delete);
            arrived.forEach(call.propagateAs("DEL")::with);
        }
        if (error == null) {
            call.reply().ok();
        } else {
            call.replyError(error, true);
        }
    }

    /** Lists the keys that the target has acknowledged, and returns the first error, if any. */
    private @Nullable String transfer(
            Call call, MigrateOptions options, List<Bytes> keys, List<Bytes> arrived) {
        String address = call.arg(1) + " " + call.arg(2);
        String phase = "writing";
        MigrateConnection peer = null;
        try {
            peer = open(call, address, options);
            boolean hasStream =
                    keys.stream().anyMatch(key -> call.db().type(key, Access.PEEK) == Type.STREAM);
            ListpackLayout layout = hasStream ? peer.layout() : null;
            for (Bytes key : keys) {
                peer.send(restore(call, key, options, layout));
            }
            peer.flush();
            phase = "reading";
            String error = null;
            for (Bytes key : keys) {
                String refusal = peer.readOkOrError();
                if (refusal == null) {
                    arrived.add(key);
                } else if (error == null) {
                    error = refusal;
                }
            }
            peers.keep(address, peer);
            peer = null;
            return error;
        } catch (IOException e) {
            return ioError(phase);
        } finally {
            if (peer != null) {
                peer.close();
            }
        }
    }

    /** The target may have closed a connection that was kept, so a new one gets a turn too. */
    private MigrateConnection open(Call call, String address, MigrateOptions options)
            throws IOException {
        MigrateConnection kept = peers.take(address);
        if (kept != null && greet(kept, options)) {
            return kept;
        }
        MigrateConnection peer =
                MigrateConnection.connect(call.arg(1), call.arg(2), options.timeoutMillis());
        if (!greet(peer, options)) {
            throw new CommandException(ioError("reading"));
        }
        return peer;
    }

    /**
     * Waits for the answers, or a key could land in the wrong database. Tells whether the target is
     * still there, and closes the connection unless all went well.
     */
    private static boolean greet(MigrateConnection peer, MigrateOptions options) {
        peer.setTimeout(options.timeoutMillis());
        try {
            if (!options.credentials().isEmpty()) {
                List<Bytes> auth = new ArrayList<>(options.credentials());
                auth.add(0, Bytes.of("AUTH"));
                require(peer, auth);
            }
            require(peer, List.of(Bytes.of("SELECT"), number(options.database())));
            return true;
        } catch (IOException failure) {
            peer.close();
            if (failure instanceof SocketTimeoutException) {
                throw new CommandException(ioError("reading"));
            }
            return false;
        }
    }

    private static void require(MigrateConnection peer, List<Bytes> command) throws IOException {
        peer.send(command);
        peer.flush();
        String refusal = peer.readOkOrError();
        if (refusal != null) {
            peer.close();
            throw new CommandException(refusal);
        }
    }

    private List<Bytes> restore(
            Call call, Bytes key, MigrateOptions options, @Nullable ListpackLayout layout) {
        long deadline = call.db().expireAt(key);
        long ttl = deadline == Database.NEVER ? 0 : Math.max(deadline - call.nowMillis(), 1);
        List<Bytes> words = new ArrayList<>();
        Collections.addAll(
                words, Bytes.of("RESTORE"), key, number(ttl), dumper.dump(call.db(), key, layout));
        if (options.replace()) {
            words.add(Bytes.of("REPLACE"));
        }
        return words;
    }

    private static Bytes number(long value) {
        return Bytes.of(Long.toString(value));
    }

    private static String ioError(String phase) {
        return "IOERR error or timeout " + phase + " to target instance";
    }
}
