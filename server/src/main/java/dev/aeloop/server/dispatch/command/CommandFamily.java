package dev.aeloop.server.dispatch.command;

import dev.aeloop.server.dispatch.metadata.CommandGroup;

/** Related commands, each declared beside its handler. */
public interface CommandFamily {
    CommandGroup group();

    void declare(Declarer commands);

    /** Adds commands to a server's table. */
    interface Declarer {
        /**
         * Adds a command, and returns it for the rest of its declaration.
         *
         * @param usage its name and then its arguments. {@code client|list} names a subcommand,
         *     whose container and HELP are added automatically.
         * @param arity see {@link Command#arity}
         */
        Command add(String usage, int arity, Command.Handler handler);
    }
}
