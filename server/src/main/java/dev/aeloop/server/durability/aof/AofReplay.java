package dev.aeloop.server.durability.aof;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.ReplyParser;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.command.InternalCaller;
import dev.aeloop.server.dispatch.command.RenamedCommandResolver;
import dev.aeloop.server.durability.disk.CorruptFileException;
import dev.aeloop.server.durability.snapshot.LoadingState;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Runs the commands of one file of the AOF. */
final class AofReplay {
    /** One read can hold thousands of slow commands, so clients get turns between them too. */
    private static final int COMMANDS_PER_TURN = 32;

    private static final String BAD_FORMAT = "Bad file format reading the append only file: ";

    private record Queued(Request request, long offset) {}

    private final Path file;
    private final InternalCaller caller;
    private final LoadingState loading;
    private final RenamedCommandResolver names;
    private final AofReplayErrors errors;
    private long commandCount;

    AofReplay(
            Path file,
            InternalCaller caller,
            RenamedCommandResolver names,
            AofReplayErrors errors,
            LoadingState loading) {
        this.names = names;
        this.errors = errors;
        this.file = file;
        this.caller = caller;
        this.loading = loading;
    }

    /**
     * Runs the commands, and returns the offset after the last complete command or transaction.
     * Nothing after it has run.
     */
    long run(AofCommandReader reader) throws IOException {
        List<Queued> transaction = null;
        long wholeEnd = reader.offset();
        Consumer<Bytes> annotations = names::annotate;
        try {
            while (true) {
                long offset = reader.offset();
                Request written = reader.next(annotations);
                if (written == null) {
                    errors.summarize();
                    return transaction == null ? reader.offset() : wholeEnd;
                }
                Request request = withOriginalName(written, offset);
                Bytes name = request.get(0);
                if (name.is("multi") || name.is("exec")) {
                    if (name.is("multi") != (transaction == null)) {
                        throw new CorruptFileException(
                                file, offset, BAD_FORMAT + "MULTI and EXEC do not pair up");
                    }
                    transaction = transaction == null ? new ArrayList<>() : runAll(transaction);
                } else if (transaction == null) {
                    run(request, offset);
                } else if (caller.knows(request)) {
                    transaction.add(new Queued(request.copy(), offset));
                } else {
                    // Or a damaged EXEC would make all that follows look like a torn tail.
                    throw new CorruptFileException(file, offset, unknown(request));
                }
                wholeEnd = transaction == null ? reader.offset() : wholeEnd;
            }
        } catch (AofCommandReader.Malformed e) {
            throw new CorruptFileException(file, e.offset, BAD_FORMAT + e.getMessage());
        }
    }

    private Request withOriginalName(Request request, long offset) throws CorruptFileException {
        try {
            return names.resolve(request);
        } catch (IOException e) {
            throw new CorruptFileException(file, offset, String.valueOf(e.getMessage()));
        }
    }

    private static String unknown(Request request) {
        return "Unknown command '" + request.get(0).quotable() + "' reading the append only file";
    }

    /** No client sees the data yet, so a transaction's commands can run one by one. */
    private @Nullable List<Queued> runAll(List<Queued> transaction) throws IOException {
        for (Queued queued : transaction) {
            run(queued.request, queued.offset);
        }
        return null;
    }

    private void run(Request request, long offset) throws IOException {
        if (++commandCount % COMMANDS_PER_TURN == 0) {
            loading.serveClients();
        }
        loading.pauseForKey();
        String error = ReplyParser.errorAt(caller.call(request), 0);
        if (error != null) {
            if (!caller.knows(request)) {
                throw new CorruptFileException(file, offset, unknown(request));
            }
            errors.handle(request, offset, error.strip());
        }
    }
}
