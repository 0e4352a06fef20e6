package dev.aeloop.server.durability.persistence;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CallingScript;
import dev.aeloop.server.dispatch.command.CheckStage;
import dev.aeloop.server.dispatch.command.CommandCheck;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Dispatcher;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.transactions.TransactionCommands;
import dev.aeloop.server.durability.disk.DataFiles;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * Refuses writes with MISCONF while the AOF or the RDB file cannot be written. It is installed only
 * then.
 */
final class DiskErrorCheck implements CommandCheck {
    private static final String CANNOT_SAVE =
            "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist"
                    + " to disk. Commands that may modify the data set are disabled, because this"
                    + " instance is configured to report errors during writes if RDB snapshotting"
                    + " fails (stop-writes-on-bgsave-error option). Please check the Redis logs for"
                    + " details about the RDB error.";

    private final Dispatcher dispatcher;
    private final TransactionCommands transactions;
    private @Nullable String refusal;

    DiskErrorCheck(Dispatcher dispatcher, TransactionCommands transactions) {
        this.dispatcher = dispatcher;
        this.transactions = transactions;
    }

    static String forClient(IOException cause) {
        return new String(DataFiles.explain(cause).getBytes(UTF_8), ISO_8859_1);
    }

    static String aofError(IOException cause) {
        return "MISCONF Errors writing to the AOF file: " + forClient(cause);
    }

    void update(@Nullable IOException aofFailure, boolean cannotSave) {
        boolean refused = refusal != null;
        if (aofFailure != null) {
            refusal = aofError(aofFailure);
        } else {
            refusal = cannotSave ? CANNOT_SAVE : null;
        }
        if (refusal != null && !refused) {
            dispatcher.addCheck(CheckStage.DISK_ERROR, this);
        } else if (refusal == null && refused) {
            dispatcher.removeCheck(this);
        }
    }

    /** PING fails too, as in Redis, so that health checks see the trouble. */
    @Override
    public void check(Call call) {
        if (transactions.involves(call, CommandFlag.WRITE)
                || call.command().name().equals("ping")) {
            throw new CommandException(requireNonNull(refusal));
        }
    }

    @Override
    public void checkScripted(Call call, CallingScript script) {
        if (call.has(CommandFlag.WRITE) && !script.hasWritten()) {
            throw new CommandException(requireNonNull(refusal));
        }
    }
}
