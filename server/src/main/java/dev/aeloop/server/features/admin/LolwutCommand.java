package dev.aeloop.server.features.admin;

import dev.aeloop.server.base.config.Version;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandFlag;
import dev.aeloop.server.dispatch.metadata.CommandGroup;

/** LOLWUT, which shows a picture and the version. */
public final class LolwutCommand implements CommandFamily {
    private static final String PICTURE =
            """
               .--> poll ---.
               |            v
             flush        files
               ^            |
               '-- timers <-'

            One thread, going round.
            """;

    @Override
    public CommandGroup group() {
        return CommandGroup.SERVER;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("lolwut [VERSION version]", -1, LolwutCommand::show)
                .is(CommandFlag.READONLY, CommandFlag.FAST)
                .does("Draws the event loop, and gives the version.");
    }

    private static void show(Call call) {
        if (call.count() > 2 && call.arg(1).is("version")) {
            call.longArg(2); // It must be a number, though all have the same picture.
        }
        // Client libraries' own tests look for "Redis ver.".
        String caption = "aeloop " + Version.AELOOP + ", as Redis ver. " + Version.REDIS;
        call.reply().verbatim(PICTURE + caption + "\n");
    }
}
