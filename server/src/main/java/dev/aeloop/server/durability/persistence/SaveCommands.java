package dev.aeloop.server.durability.persistence;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.ADMIN;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.FAST;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.LOADING;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.NOSCRIPT;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.NO_ASYNC_LOADING;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.NO_MULTI;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.STALE;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_OUTPUT;

import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.AclCategory;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.durability.aof.AppendOnlyFile;
import dev.aeloop.server.durability.snapshot.SnapshotRunner;
import java.io.IOException;

/** SAVE, BGSAVE, BGREWRITEAOF and LASTSAVE. */
final class SaveCommands implements CommandFamily {
    private static final String ALREADY_SAVING = "ERR Background save already in progress";

    private final RdbSaver saver;
    private final AppendOnlyFile aof;
    private final SnapshotRunner snapshots;

    SaveCommands(RdbSaver saver, AppendOnlyFile aof, SnapshotRunner snapshots) {
        this.saver = saver;
        this.aof = aof;
        this.snapshots = snapshots;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SERVER;
    }

    @Override
    public void declare(Declarer commands) {
        CommandFlag[] admin = {ADMIN, NOSCRIPT, NO_ASYNC_LOADING};
        commands.add("save", 1, this::save)
                .is(admin)
                .is(NO_MULTI)
                .does("Saves a snapshot, while every other client waits.");
        commands.add("bgsave [SCHEDULE]", -1, this::bgsave)
                .is(admin)
                .does("Saves a snapshot in the background.");
        commands.add("bgrewriteaof", 1, this::bgrewriteaof)
                .is(admin)
                .does("Replaces the append-only file with a shorter one, in the background.");
        commands.add("lastsave", 1, call -> call.reply().integer(saver.lastSaveSeconds()))
                .is(LOADING, STALE, FAST)
                .in(AclCategory.ADMIN, AclCategory.DANGEROUS)
                .hints(RANDOM_OUTPUT)
                .does("Returns the Unix time of the last snapshot.");
    }

    private void save(Call call) {
        if (saver.isSaving()) {
            throw new CommandException(ALREADY_SAVING);
        }
        try {
            saver.save();
        } catch (IOException e) {
            throw failure(e);
        }
        call.reply().ok();
    }

    private void bgsave(Call call) {
        boolean mayWait = call.count() == 2 && call.arg(1).is("schedule");
        if (call.count() > 1 && !mayWait) {
            throw Errors.syntax();
        }
        if (saver.isSaving()) {
            throw new CommandException(ALREADY_SAVING);
        }
        if (call.isInner() || (isOccupied() && mayWait)) {
            saver.schedule();
            call.reply().status("Background saving scheduled");
            return;
        }
        if (isOccupied() && !aof.isRewriting()) {
            throw new CommandException(ALREADY_SAVING);
        }
        if (isOccupied()) {
            throw new CommandException(
                    "ERR Another child process is active (AOF?): can't BGSAVE right now. Use BGSAVE"
                            + " SCHEDULE in order to schedule a BGSAVE whenever possible.");
        }
        try {
            saver.beginSave();
        } catch (IOException e) {
            throw failure(e);
        }
        call.reply().status("Background saving started");
    }

    private void bgrewriteaof(Call call) {
        if (aof.isRewriting()) {
            throw new CommandException(
                    "ERR Background append only file rewriting already in progress");
        }
        if (call.isInner() || isOccupied()) {
            aof.scheduleRewrite();
            call.reply().status("Background append only file rewriting scheduled");
            return;
        }
        try {
            aof.beginRewrite();
        } catch (IOException e) {
            throw failure(e);
        }
        call.reply().status("Background append only file rewriting started");
    }

    private boolean isOccupied() {
        return saver.isSaving() || aof.isRewriting() || snapshots.isRunning();
    }

    private static CommandException failure(IOException cause) {
        return new CommandException("ERR " + DiskErrorCheck.forClient(cause));
    }
}
