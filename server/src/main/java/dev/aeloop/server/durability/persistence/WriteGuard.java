package dev.aeloop.server.durability.persistence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CallingScript;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.command.Flag;
import dev.aeloop.server.dispatch.command.Gate;
import dev.aeloop.server.dispatch.command.Stage;
import dev.aeloop.server.dispatch.transactions.TransactionCommands;
import dev.aeloop.server.durability.disk.Storage;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Refuses writes while they could not be kept. It is in the way only then. */
final class WriteGuard implements Gate {
    private static final String CANNOT_SAVE =
            "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist"
                    + " to disk. Commands that may modify the data set are disabled, because this"
                    + " instance is configured to report errors during writes if RDB snapshotting"
                    + " fails (stop-writes-on-bgsave-error option). Please check the Redis logs for"
                    + " details about the RDB error.";

    private final Dispatcher dispatcher;
    private final TransactionCommands transactions;
    private @Nullable String refusal;

    WriteGuard(Dispatcher dispatcher, TransactionCommands transactions) {
        this.dispatcher = dispatcher;
        this.transactions = transactions;
    }

    static String forClient(IOException cause) {
        return new String(Storage.explain(cause).getBytes(UTF_8), ISO_8859_1);
    }

    static String cannotLog(IOException cause) {
        return "MISCONF Errors writing to the AOF file: " + forClient(cause);
    }

    void follow(@Nullable IOException logFailure, boolean cannotSave) {
        boolean refused = refusal != null;
        if (logFailure != null) {
            refusal = cannotLog(logFailure);
        } else {
            refusal = cannotSave ? CANNOT_SAVE : null;
        }
        if (refusal != null && !refused) {
            dispatcher.addGate(Stage.DISK_ERROR, this);
        } else if (refusal == null && refused) {
            dispatcher.removeGate(this);
        }
    }

    /** PING fails too, as in Redis, so that health checks see the trouble. */
    @Override
    public void check(Call call) {
        if (transactions.involves(call, Flag.WRITE) || call.command().name().equals("ping")) {
            throw new CommandException(requireNonNull(refusal));
        }
    }

    @Override
    public void checkScripted(Call call, CallingScript script) {
        if (call.has(Flag.WRITE) && !script.hasWritten()) {
            throw new CommandException(requireNonNull(refusal));
        }
    }
}
