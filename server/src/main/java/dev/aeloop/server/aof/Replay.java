package dev.aeloop.server.aof;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.aeloop.server.bytes.Bytes;
import dev.aeloop.server.command.Caller;
import dev.aeloop.server.disk.Damage;
import dev.aeloop.server.resp.ReplyWriter;
import dev.aeloop.server.resp.Request;
import dev.aeloop.server.snapshot.Loading;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs the commands of one file of the log. */
final class Replay {
    /** One read can hold thousands of slow commands, so clients get turns between them too. */
    private static final int COMMANDS_PER_TURN = 32;

    private record Queued(Request request, long offset) {}

    private final Path file;
    private final Caller caller;
    private final Loading loading;
    private long commandCount;

    Replay(Path file, Caller caller, Loading loading) {
        this.file = file;
        this.caller = caller;
        this.loading = loading;
    }

    /** Returns the offset after the last whole command or transaction. Nothing later has run. */
    long run(CommandReader reader) throws IOException {
        List<Queued> transaction = null;
        long wholeEnd = reader.offset();
        try {
            while (true) {
                long offset = reader.offset();
                Request request = reader.next();
                if (request == null) {
                    return transaction == null ? reader.offset() : wholeEnd;
                }
                Bytes name = request.get(0);
                if (name.is("multi") || name.is("exec")) {
                    if (name.is("multi") != (transaction == null)) {
                        throw new Damage(file, offset, "MULTI and EXEC do not pair up");
                    }
                    transaction = transaction == null ? new ArrayList<>() : runAll(transaction);
                } else if (transaction == null) {
                    run(request, offset);
                } else if (caller.knows(request)) {
                    transaction.add(new Queued(request.copy(), offset));
                } else {
                    // A damaged EXEC would otherwise pass all that follows off as a torn tail.
                    throw new Damage(file, offset, "a transaction holds an unknown command");
                }
                wholeEnd = transaction == null ? reader.offset() : wholeEnd;
            }
        } catch (CommandReader.Malformed e) {
            throw new Damage(file, e.offset, String.valueOf(e.getMessage()));
        }
    }

    /** No client sees the data yet, so a transaction's commands can run one by one. */
    private @Nullable List<Queued> runAll(List<Queued> transaction) throws IOException {
        for (Queued queued : transaction) {
            run(queued.request, queued.offset);
        }
        return null;
    }

    /** Only what succeeded was logged; but an old Redis logged whole scripts, failing ones too. */
    private void run(Request request, long offset) throws IOException {
        if (++commandCount % COMMANDS_PER_TURN == 0) {
            loading.serveClients();
        }
        loading.pauseForKey();
        ReplyWriter reply = caller.call(request);
        if (reply.size() > 0 && reply.bytes()[0] == '-') {
            String error = new String(reply.bytes(), 1, reply.size() - 1, UTF_8).strip();
            if (error.startsWith("OOM")) {
                // The file is sound, and must not be taken for one that needs repair.
                throw new OutOfMemoryError("a command of " + file + " got: " + error);
            }
            boolean isScript = request.get(0).is("eval") || request.get(0).is("evalsha");
            if (!isScript || error.startsWith("NOSCRIPT")) {
                throw new Damage(file, offset, "a command failed: " + error);
            }
        }
    }
}
