package dev.aeloop.server.features.admin;

import static dev.aeloop.server.dispatch.command.Category.CONNECTION;
import static dev.aeloop.server.dispatch.command.Flag.ADMIN;
import static dev.aeloop.server.dispatch.command.Flag.FAST;
import static dev.aeloop.server.dispatch.command.Flag.LOADING;
import static dev.aeloop.server.dispatch.command.Flag.NOSCRIPT;
import static dev.aeloop.server.dispatch.command.Flag.STALE;
import static dev.aeloop.server.dispatch.command.Tips.RANDOM_ORDER;
import static dev.aeloop.server.dispatch.command.Tips.RANDOM_OUTPUT;

import dev.aeloop.server.dispatch.command.Command;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Family;
import dev.aeloop.server.dispatch.command.Group;

/** Answers what libraries ask about clusters and modules, of which there are none. */
public final class StandaloneCommands implements Family {
    @Override
    public Group group() {
        return Group.SERVER;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("module|list", 2, call -> call.reply().array(0))
                .is(ADMIN, NOSCRIPT)
                .hints(RANDOM_ORDER)
                .does("Lists the modules, of which there are none.");
        declareCluster(commands);
    }

    private static void declareCluster(Declarer commands) {
        clusterOnly(commands, "readonly", 1).is(LOADING, STALE, FAST).in(CONNECTION);
        clusterOnly(commands, "readwrite", 1).is(LOADING, STALE, FAST).in(CONNECTION);
        clusterOnly(commands, "asking", 1).is(FAST).in(CONNECTION);
        clusterOnly(commands, "cluster|info", 2).is(STALE).hints(RANDOM_OUTPUT);
        clusterOnly(commands, "cluster|nodes", 2).is(STALE).hints(RANDOM_OUTPUT);
        clusterOnly(commands, "cluster|slots", 2).is(LOADING, STALE).hints(RANDOM_OUTPUT);
        clusterOnly(commands, "cluster|shards", 2).is(LOADING, STALE).hints(RANDOM_OUTPUT);
        clusterOnly(commands, "cluster|reset [HARD|SOFT]", -2).is(ADMIN, NOSCRIPT, STALE);
        clusterOnly(commands, "cluster|myid", 2).is(STALE);
        clusterOnly(commands, "cluster|keyslot name", 3).is(STALE);
    }

    /** Libraries tell a standalone server from a cluster by this error. */
    private static Command clusterOnly(Declarer commands, String usage, int arity) {
        Command.Handler refuse =
                unused -> {
                    throw new CommandException("ERR This instance has cluster support disabled");
                };
        return commands.add(usage, arity, refuse).does("Is refused, since this is no cluster.");
    }
}
