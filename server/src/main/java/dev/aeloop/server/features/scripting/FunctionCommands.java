package dev.aeloop.server.features.scripting;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.ALLOW_BUSY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.NOSCRIPT;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.CommandTips.ALL_SUCCEED;
import static dev.aeloop.server.dispatch.metadata.CommandTips.ONE_SUCCEEDS;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_ORDER;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_OUTPUT;
import static dev.aeloop.server.dispatch.metadata.CommandTips.SPECIAL_REPLY;
import static dev.aeloop.server.dispatch.metadata.CommandTips.TO_ALL_SHARDS;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Glob;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** FCALL and FUNCTION. */
final class FunctionCommands implements CommandFamily {
    private static final String ENGINE = "LUA";

    private final FunctionLibraries libraries;
    private final ScriptRunner runner;
    private final Watchdog watchdog;

    FunctionCommands(FunctionLibraries libraries, ScriptRunner runner, Watchdog watchdog) {
        this.libraries = libraries;
        this.runner = runner;
        this.watchdog = watchdog;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SCRIPTING;
    }

    @Override
    public void declare(Declarer commands) {
        String arguments = " function" + ScriptCommands.ARGUMENTS;
        ScriptCommands.runs(commands.add("fcall" + arguments, -3, this::fcall), this::flagsOf)
                .does("Runs a function.");
        ScriptCommands.runs(commands.add("fcall_ro" + arguments, -3, this::fcall), this::flagsOf)
                .does("Runs a function that is declared not to write.");
        commands.add("function|load [REPLACE] function-code", -3, this::load)
                .is(WRITE, DENYOOM, NOSCRIPT)
                .hints(TO_ALL_SHARDS, ALL_SUCCEED)
                .does("Loads a library of functions, and returns its name.");
        commands.add("function|delete library-name", 3, this::delete)
                .is(WRITE, NOSCRIPT)
                .hints(TO_ALL_SHARDS, ALL_SUCCEED)
                .does("Deletes a library.");
        commands.add("function|flush [ASYNC|SYNC]", -2, this::flush)
                .is(WRITE, NOSCRIPT)
                .hints(TO_ALL_SHARDS, ALL_SUCCEED)
                .does("Deletes all libraries.");
        commands.add("function|list [LIBRARYNAME pattern] [WITHCODE]", -2, this::list)
                .is(NOSCRIPT)
                .hints(RANDOM_ORDER)
                .does("Describes the libraries and their functions.");
        commands.add("function|stats", 2, this::stats)
                .is(NOSCRIPT, ALLOW_BUSY)
                .hints(RANDOM_OUTPUT, TO_ALL_SHARDS, SPECIAL_REPLY)
                .does("Tells which function is running, and how many there are.");
        commands.add("function|kill", 2, call -> watchdog.kill(call, Script.Kind.FUNCTION))
                .is(NOSCRIPT, ALLOW_BUSY)
                .hints(TO_ALL_SHARDS, ONE_SUCCEEDS)
                .does("Ends the function that is running, if it has not written.");
    }

    private @Nullable Set<ScriptFlag> flagsOf(Bytes name) {
        Script function = libraries.find(name);
        return function == null ? null : function.flags();
    }

    private void fcall(Call call) {
        Script function = libraries.find(call.arg(1));
        if (function == null) {
            throw new CommandException("ERR Function not found");
        }
        int keyCount = ScriptRunner.keyCount(call, "ERR Bad number of keys provided");
        runner.run(call, libraries.lua(), function, keyCount);
    }

    private void load(Call call) {
        for (Bytes option : call.argsFrom(2).subList(0, call.count() - 3)) {
            if (!option.is("replace")) {
                throw new CommandException("ERR Unknown option given: " + option.quotable());
            }
        }
        Bytes source = call.arg(call.count() - 1);
        var policy =
                call.count() > 3
                        ? FunctionLibraries.Policy.REPLACE
                        : FunctionLibraries.Policy.APPEND;
        libraries.add(List.of(source), policy, /* timed= */ true);
        call.propagateAsSent();
        call.reply().bulk(Shebang.libraryName(source));
    }

    private void delete(Call call) {
        if (!libraries.remove(call.arg(2).toString())) {
            throw new CommandException("ERR Library not found");
        }
        call.propagateAsSent();
        call.reply().ok();
    }

    private void flush(Call call) {
        if (call.count() > 3) {
            throw Errors.subcommandSyntax(call.request());
        }
        if (!ScriptCommands.hasFlushMode(call)) {
            throw new CommandException("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
        }
        libraries.flush();
        call.propagateAsSent();
        call.reply().ok();
    }

    private void list(Call call) {
        boolean withCode = false;
        Bytes pattern = null;
        for (int i = 2; i < call.count(); i++) {
            if (!withCode && call.arg(i).is("withcode")) {
                withCode = true;
            } else if (pattern != null || !call.arg(i).is("libraryname")) {
                throw new CommandException("ERR Unknown argument " + call.arg(i).quotable());
            } else if (++i < call.count()) {
                pattern = call.arg(i);
            } else {
                throw new CommandException("ERR library name argument was not given");
            }
        }
        int start = call.reply().size();
        int count = 0;
        for (FunctionLibrary library : libraries.all()) {
            if (pattern == null || Glob.matches(pattern, Bytes.of(library.name()), true)) {
                describe(library, withCode, call.reply());
                count++;
            }
        }
        call.reply().arrayAt(start, count);
    }

    private static void describe(FunctionLibrary library, boolean withCode, RespWriter reply) {
        reply.map(withCode ? 4 : 3);
        reply.field("library_name").bulk(library.name());
        reply.field("engine").bulk(ENGINE);
        reply.field("functions").array(library.functions().size());
        for (FunctionLibrary.Entry entry : library.functions()) {
            String description = entry.description();
            Set<ScriptFlag> flags = requireNonNull(entry.script().flags());
            reply.map(3);
            reply.field("name").bulk(entry.script().name());
            reply.field("description")
                    .bulkOrNil(description == null ? null : Bytes.of(description));
            reply.field("flags").set(flags.size());
            flags.forEach(flag -> reply.status(flag.toString()));
        }
        if (withCode) {
            reply.field("library_code").bulk(library.source());
        }
    }

    private void stats(Call call) {
        ScriptRun run = watchdog.run();
        if (run != null && run.script.kind() != Script.Kind.FUNCTION) {
            throw Watchdog.busy(run);
        }
        RespWriter reply = call.reply();
        reply.map(2);
        reply.field("running_script");
        if (run == null) {
            reply.nil();
        } else {
            reply.map(3);
            reply.field("name").bulk(run.script.name());
            reply.field("command").bulks(run.call.argsFrom(0));
            reply.field("duration_ms").integer(watchdog.elapsedMillis());
        }
        reply.field("engines").map(1);
        reply.field(ENGINE).map(2);
        reply.field("libraries_count").integer(libraries.all().size());
        reply.field("functions_count").integer(libraries.functionCount());
    }
}
