package dev.aeloop.server.features.admin;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.LOADING;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.NO_MANDATORY_KEYS;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.STALE;
import static dev.aeloop.server.dispatch.metadata.CommandTips.RANDOM_ORDER;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.bytes.Glob;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.CommandTable;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.AclCategory;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.metadata.KeySpec;
import dev.aeloop.server.dispatch.metadata.KeyUse;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** COMMAND and its subcommands. */
public final class CommandCommands implements CommandFamily {
    private final CommandTable table;

    public CommandCommands(CommandTable table) {
        this.table = table;
    }

    @Override
    public CommandGroup group() {
        return CommandGroup.SERVER;
    }

    @Override
    public void declare(Declarer commands) {
        add(commands, "command", -1, this::info)
                .hints(RANDOM_ORDER)
                .does("Describes all commands.");
        add(commands, "command|count", 2, call -> call.reply().integer(table.all().size()))
                .does("Counts the commands.");
        add(commands, "command|info [command-name [command-name ...]]", -2, this::info)
                .hints(RANDOM_ORDER)
                .does("Gives the arity, flags and keys of commands.");
        add(commands, "command|docs [command-name [command-name ...]]", -2, this::docs)
                .hints(RANDOM_ORDER)
                .does("Says what commands are for.");
        add(
                        commands,
                        "command|list [FILTERBY <MODULE module-name|ACLCAT category|PATTERN pattern>]",
                        -2,
                        this::list)
                .hints(RANDOM_ORDER)
                .does("Lists the names of commands.");
        add(commands, "command|getkeys command [arg [arg ...]]", -3, call -> keys(call, false))
                .does("Picks the keys out of a request.");
        add(
                        commands,
                        "command|getkeysandflags command [arg [arg ...]]",
                        -3,
                        call -> keys(call, true))
                .does("Picks the keys out of a request, and says what it does with each.");
    }

    private static Command add(
            Declarer commands, String usage, int arity, Command.Handler handler) {
        return commands.add(usage, arity, handler).is(LOADING, STALE).in(AclCategory.CONNECTION);
    }

    private void info(Call call) {
        List<@Nullable Command> commands = requested(call);
        call.reply().array(commands.size());
        for (Command command : commands) {
            if (command == null) {
                call.reply().nil();
            } else {
                CommandInfo.write(command, call.reply());
            }
        }
    }

    private void docs(Call call) {
        CommandDocs.write(requested(call).stream().filter(Objects::nonNull).toList(), call.reply());
    }

    private List<@Nullable Command> requested(Call call) {
        List<@Nullable Command> commands = new ArrayList<>();
        if (call.count() <= 2) {
            commands.addAll(table.all());
        } else {
            call.argsFrom(2).forEach(name -> commands.add(table.called(name)));
        }
        return commands;
    }

    private void list(Call call) {
        Predicate<Command> wanted = call.count() == 2 ? unused -> true : filter(call);
        call.reply()
                .bulks(
                        table.withSubcommands().stream()
                                .filter(wanted)
                                .map(command -> Bytes.of(command.name()))
                                .toList());
    }

    private static Predicate<Command> filter(Call call) {
        if (call.count() == 5 && call.arg(2).is("filterby")) {
            Bytes value = call.arg(4);
            if (call.arg(3).is("module")) {
                return unused -> false;
            } else if (call.arg(3).is("aclcat")) {
                return command ->
                        command.categories().stream()
                                .map(AclCategory::toString)
                                .anyMatch(value::is);
            } else if (call.arg(3).is("pattern")) {
                return command -> Glob.matches(value, Bytes.of(command.name()), true);
            }
        }
        throw Errors.syntax();
    }

    private void keys(Call call, boolean withFlags) {
        Request request = Request.of(call.argsFrom(2));
        List<KeySpec.Key> keys = keysOf(request);
        call.reply().array(keys.size());
        for (KeySpec.Key key : keys) {
            if (withFlags) {
                call.reply().array(2);
            }
            call.reply().bulk(request.get(key.index()));
            if (withFlags) {
                CommandInfo.writeStatuses(key.use().flags(), call.reply());
            }
        }
    }

    private List<KeySpec.Key> keysOf(Request request) {
        Command command = table.find(request);
        if (command == null) {
            throw new CommandException("ERR Invalid command specified");
        }
        if (command.keySpecs().stream().allMatch(spec -> spec.use() == KeyUse.NOT_A_KEY)) {
            throw new CommandException("ERR The command has no key arguments");
        }
        if (!command.accepts(request.count())) {
            throw new CommandException("ERR Invalid number of arguments specified for command");
        }
        List<KeySpec.Key> keys = command.findKeys(request);
        if (keys.isEmpty() && !command.has(NO_MANDATORY_KEYS)) {
            throw new CommandException("ERR Invalid arguments specified for command");
        }
        return keys;
    }
}
