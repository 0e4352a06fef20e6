package dev.aeloop.server.durability.persistence;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily.Declarer;
import dev.aeloop.server.dispatch.services.CoreServices;
import dev.aeloop.server.dispatch.services.DebugCommand;
import dev.aeloop.server.durability.aof.AppendOnlyFile;
import dev.aeloop.server.durability.disk.DataFiles;
import dev.aeloop.server.durability.snapshot.LoadingState;
import dev.aeloop.server.features.scripting.FunctionLibraries;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;

/** DEBUG RELOAD and DEBUG LOADAOF, which read the files back into a running server. */
final class ReloadSubcommands implements DebugCommand.Subcommands {
    private static final String RDB_FAILED = "ERR Error trying to load the RDB dump";
    private static final String AOF_FAILED = "ERR Error trying to load the AOF files";
    private static final String NO_ERROR = "";

    private interface Reload {
        void run() throws IOException;
    }

    private final CoreServices core;
    private final DataLoader loader;
    private final DataReloader reloader;
    private final LoadingState loading;
    private final RdbSaver saver;
    private final AppendOnlyFile aof;

    ReloadSubcommands(
            CoreServices core,
            DataLoader loader,
            DataReloader reloader,
            LoadingState loading,
            RdbSaver saver,
            AppendOnlyFile aof) {
        this.core = core;
        this.loader = loader;
        this.reloader = reloader;
        this.loading = loading;
        this.saver = saver;
        this.aof = aof;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("debug|reload [NOSAVE] [NOFLUSH] [MERGE]", -2, this::reload)
                .does(
                        "Saves the RDB file and loads it in place of the data. NOFLUSH adds it to"
                                + " the data, and MERGE lets it replace keys.");
        commands.add("debug|loadaof", 2, this::loadAof).does("Loads the AOF in place of the data.");
    }

    private void reload(Call call) {
        for (Bytes option : call.argsFrom(2)) {
            if (!option.is("nosave") && !option.is("noflush") && !option.is("merge")) {
                throw new CommandException(
                        "ERR DEBUG RELOAD only supports the MERGE, NOFLUSH and NOSAVE options.");
            }
        }
        boolean saves = !hasOption(call, "nosave");
        boolean flushes = !hasOption(call, "noflush");
        boolean merges = hasOption(call, "merge");
        start(call, RDB_FAILED, () -> reloadRdb(saves, flushes, merges));
    }

    private static boolean hasOption(Call call, String name) {
        return call.argsFrom(2).stream().anyMatch(option -> option.is(name));
    }

    private void reloadRdb(boolean saves, boolean flushes, boolean merges) throws IOException {
        if (saves) {
            saver.save();
        }
        if (flushes) {
            reloader.reloadRdb(saver.file());
        } else {
            loader.loadRdb(
                    saver.file(),
                    merges ? FunctionLibraries.Policy.REPLACE : FunctionLibraries.Policy.APPEND);
        }
        if (!saves) {
            aof.restart();
        }
        core.log().notice("DB reloaded by DEBUG RELOAD");
    }

    private void loadAof(Call call) {
        if (call.isInner()) {
            throw new CommandException("ERR DEBUG LOADAOF is not allowed inside a transaction");
        }
        start(call, AOF_FAILED, this::reloadAof);
    }

    private void reloadAof() throws IOException {
        reloader.reloadAof();
        core.log().notice("Append Only File loaded by DEBUG LOADAOF");
    }

    /** Reloads between commands if the client can wait, so that others get LOADING meanwhile. */
    private void start(Call call, String failure, Reload reload) {
        if (loading.isActive()) {
            throw new CommandException(LoadingState.REFUSAL);
        }
        call.preventPropagation();
        if (!call.mayBlock()) {
            answer(call, attempt(reload, failure, /* servesClients= */ false));
            return;
        }
        var error = new CompletableFuture<String>();
        core.blocking()
                .blockUntil(
                        call,
                        0,
                        error::isDone,
                        later -> answer(later, error.getNow("ERR The data is still loading")));
        core.loop()
                .execute(() -> {
                    core.clock().update();
                    error.complete(attempt(reload, failure, /* servesClients= */ true));
                    core.blocking().pollConditions();
                });
    }

    private String attempt(Reload reload, String failure, boolean servesClients) {
        loading.prepareReload(servesClients);
        try {
            reload.run();
            return NO_ERROR;
        } catch (IOException e) {
            return report(failure, e);
        } catch (OutOfMemoryError e) {
            return report(failure, DataFiles.lackOfMemory(e));
        } finally {
            loading.end();
        }
    }

    private String report(String failure, IOException cause) {
        core.log().warning("Cannot reload the data: " + DataFiles.explain(cause));
        return failure + ", check server logs.";
    }

    private static void answer(Call call, String error) {
        if (!error.equals(NO_ERROR)) {
            throw new CommandException(error);
        }
        call.reply().ok();
    }
}
