package dev.aeloop.server.dispatch.command;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.base.stats.Info;
import dev.aeloop.server.dispatch.metadata.AclCategory;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.propagation.PropagatedName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All of one server's commands. A cold JVM takes longer to link their handlers than to do the rest
 * of start-up, so a family is declared only when a look-up needs it, or by {@link #declareSome}.
 */
public final class CommandTable {
    private final CommandNameIndex commands = new CommandNameIndex();
    private final Deque<Runnable> undeclared = new ArrayDeque<>();

    /** The commands by the names that clients use. The same as {@link #commands} until a rename. */
    private CommandNameIndex callable = commands;

    public CommandTable(Info info) {
        info.add(
                Info.Section.COMMANDSTATS,
                out -> withSubcommands().forEach(each -> each.stats().describe(each.name(), out)));
        info.onReset(this::resetStatistics);
    }

    /**
     * Resets only the commands declared so far: loading ends in a reset, and must not declare all.
     */
    private void resetStatistics() {
        for (Command command : commands.all()) {
            command.stats().reset();
            command.subcommands().forEach(subcommand -> subcommand.stats().reset());
        }
    }

    public void add(CommandFamily family) {
        undeclared.add(() -> declare(family));
    }

    /** Adds a family that clients need before any other. */
    public void addFirst(CommandFamily family) {
        undeclared.addFirst(() -> declare(family));
    }

    /** Adds families that are not constructed until they are declared. */
    public void addLazily(Supplier<List<CommandFamily>> families) {
        undeclared.add(() -> {
            List<CommandFamily> made = families.get();
            for (int i = made.size() - 1; i >= 0; i--) {
                addFirst(made.get(i));
            }
        });
    }

    /** Declares the next family, and tells whether there was one. */
    public boolean declareSome() {
        Runnable next = undeclared.poll();
        if (next != null) {
            next.run();
        }
        return next != null;
    }

    private void declareAll() {
        while (!undeclared.isEmpty()) {
            declareSome();
        }
    }

    private void declare(CommandFamily family) {
        family.declare(
                (usage, arity, handler) -> add(new Command(usage, arity, family.group(), handler)));
    }

    /** Tells whether a client can call a command by that name. */
    public boolean isCallable(Bytes name) {
        declareAll();
        return callable.find(name) != null;
    }

    /**
     * Applies {@code rename-command}. The new name must be unused; an empty one disables the
     * command.
     */
    public void rename(Bytes from, Bytes to) {
        declareAll();
        Command command = requireNonNull(callable.find(from));
        callable = callable.without(command);
        if (to.length() > 0) {
            byte[] word = to.toString().getBytes(ISO_8859_1);
            for (int i = 0; i < word.length; i++) {
                word[i] = (byte) Bytes.toLowerCase(word[i]);
            }
            callable.add(Bytes.of(word).toString(), command);
        }
        command.renamed = true;
        command.subcommands().forEach(subcommand -> subcommand.renamed = true);
    }

    /** Returns the command that was renamed to a word, or null if none was. */
    @Nullable Command renamedTo(Bytes word) {
        Command command = callable == commands ? null : callable.find(word);
        return command == null || word.is(command.name()) ? null : command;
    }

    /**
     * Returns the names under which to propagate renamed commands, keyed by their original names. A
     * Redis with the same renames would not know the original names, or would take them for other
     * commands.
     */
    public Map<String, PropagatedName> aliases() {
        Map<String, PropagatedName> aliases = new HashMap<>();
        for (Command command : commands.all()) {
            if (command.renamed) {
                PropagatedName alias = aliasOf(command);
                if (!alias.name().equals(command.name())) {
                    aliases.put(command.name(), alias);
                }
            }
        }
        return aliases;
    }

    private PropagatedName aliasOf(Command command) {
        String name = callable.wordOf(command);
        if (name == null && command.name().equals("del")) {
            // Keys still expire where clients may not delete them.
            name = callable.wordOf(requireNonNull(commands.find(Bytes.of("unlink"))));
        }
        if (name == null) {
            // For a disabled command, use a name that Redis refuses, not one that runs another.
            name = command.name();
            while (callable.find(Bytes.of(name)) != null) {
                name += "-removed";
            }
        }
        return new PropagatedName(command.name(), name);
    }

    /** Returns the commands that clients can call, without their subcommands. */
    public List<Command> all() {
        declareAll();
        return callable.all();
    }

    public List<Command> withSubcommands() {
        List<Command> all = new ArrayList<>(all());
        all().forEach(command -> all.addAll(command.subcommands()));
        return all;
    }

    /** Returns the command that a request calls, or null. The request must not be empty. */
    public @Nullable Command find(Request request) {
        Command command = findIn(callable, request);
        while (command == null && declareSome()) {
            command = findIn(callable, request);
        }
        return command;
    }

    /**
     * Finds a request's command as {@link #find} does, but tries the original names first. This is
     * for replayed commands and the server's own.
     */
    public @Nullable Command findByOriginalName(Request request) {
        Command command = callable == commands ? null : findIn(commands, request);
        return command != null ? command : find(request);
    }

    private static @Nullable Command findIn(CommandNameIndex names, Request request) {
        Command command = names.find(request.get(0));
        if (command == null || command.subcommands.isEmpty() || request.count() == 1) {
            return command;
        }
        return command.subcommands.find(request.get(1));
    }

    /** Finds a command by its {@linkplain Command#name name}, in any letter case. */
    public @Nullable Command named(Bytes name) {
        return namedIn(commands, name);
    }

    /** Finds a command by the name that clients use, in any letter case. */
    public @Nullable Command called(Bytes name) {
        return namedIn(callable, name);
    }

    private @Nullable Command namedIn(CommandNameIndex names, Bytes name) {
        declareAll();
        String[] words = name.toString().split("\\|", 2);
        Command command = names.find(Bytes.of(words[0]));
        return command == null || words.length == 1
                ? command
                : command.subcommands.find(Bytes.of(words[1]));
    }

    /** Returns the error for a request that {@link #find} knows nothing of. */
    public CommandException unknown(Request request) {
        return callable.find(request.get(0)) == null
                ? Errors.unknownCommand(request)
                : Errors.unknownSubcommand(request);
    }

    private Command add(Command command) {
        int bar = command.name().indexOf('|');
        CommandNameIndex siblings =
                bar < 0
                        ? commands
                        : container(command.name().substring(0, bar), command.group()).subcommands;
        siblings.add(command);
        return command;
    }

    private Command container(String name, CommandGroup group) {
        Command declared = commands.find(Bytes.of(name));
        Command container = declared == null ? add(bareContainer(name, group)) : declared;
        if (container.subcommands.isEmpty()) {
            container.subcommands.add(
                    new Command(name + "|help", 2, group, call -> help(container, call.reply()))
                            .is(CommandFlag.LOADING, CommandFlag.STALE)
                            .in(container.categories().toArray(AclCategory[]::new))
                            .does("Lists the subcommands."));
        }
        return container;
    }

    private static Command bareContainer(String name, CommandGroup group) {
        Command.Handler unreachable =
                call -> {
                    throw Errors.arity(call.command());
                };
        return new Command(name, -2, group, unreachable)
                .onlyIn()
                .does("Holds the " + name.toUpperCase(Locale.ROOT) + " subcommands.");
    }

    private void help(Command container, RespWriter reply) {
        declareAll(); // Several families may add to one container.
        List<Command> subcommands = new ArrayList<>(container.subcommands());
        Collections.rotate(subcommands, -1); // HELP itself goes last.
        writeHelp(container, subcommands, reply);
    }

    public static void writeHelp(Command container, List<Command> subcommands, RespWriter reply) {
        reply.array(1 + 2L * subcommands.size());
        reply.status(
                container.name().toUpperCase(Locale.ROOT)
                        + " <subcommand> [<argument> ...], one of:");
        for (Command command : subcommands) {
            String word = command.name().substring(container.name().length() + 1);
            reply.status((word.toUpperCase(Locale.ROOT) + " " + command.syntax()).strip());
            reply.status("    " + command.summary());
        }
    }
}
