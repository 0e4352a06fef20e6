package dev.aeloop.server.types.collections;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.CommandFamily;

/** Keeps a view that commands reuse from holding on to a value that has since been deleted. */
public final class ScratchView {
    private ScratchView() {}

    /** Returns a declarer whose commands each clear the view as they end. */
    public static CommandFamily.Declarer clearing(Bytes view, CommandFamily.Declarer commands) {
        return (usage, arity, handler) ->
                commands.add(
                        usage,
                        arity,
                        call -> {
                            try {
                                handler.run(call);
                            } finally {
                                view.clear();
                            }
                        });
    }
}
