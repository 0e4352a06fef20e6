package dev.aeloop.server.durability.persistence;

import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandFamily.Declarer;
import dev.aeloop.server.dispatch.services.DebugCommand;
import dev.aeloop.server.durability.aof.AofWriter;

/** DEBUG AOF-FLUSH-SLEEP, which simulates a slow disk. */
record AofFlushSleepSubcommand(AofWriter writer) implements DebugCommand.Subcommands {
    @Override
    public void declare(Declarer commands) {
        commands.add("debug|aof-flush-sleep microseconds", 3, this::setSleep)
                .does("Stops the server for so long before each write to the AOF.");
    }

    private void setSleep(Call call) {
        writer.setFlushSleepMicros(call.longArg(2));
        call.reply().ok();
    }
}
