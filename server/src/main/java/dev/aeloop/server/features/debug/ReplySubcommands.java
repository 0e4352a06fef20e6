package dev.aeloop.server.features.debug;

import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.CommandFamily.Declarer;
import dev.aeloop.server.dispatch.services.DebugCommand;
import java.util.Locale;

/**
 * The subcommands of DEBUG that give a chosen reply. Client libraries' tests expect exactly these
 * values.
 */
public final class ReplySubcommands implements DebugCommand.Subcommands {
    private static final String TYPES =
            "string|integer|double|bignum|null|array|set|map|attrib|push|verbatim|true|false";

    @Override
    public void declare(Declarer commands) {
        commands.add("debug|error text", 3, call -> call.reply().error(call.arg(2).toString()))
                .does("Replies with the text as an error.");
        commands.add("debug|protocol " + TYPES, 3, ReplySubcommands::protocol)
                .does("Replies with a sample of that type.");
    }

    private static void protocol(Call call) {
        RespWriter reply = call.reply();
        switch (call.arg(2).quotable().toLowerCase(Locale.ROOT)) {
            case "string" -> reply.bulk("Hello World");
            case "integer" -> reply.integer(12345);
            case "double" -> reply.decimal("3.141");
            case "bignum" -> reply.bigNumber("1234567999999999999999999999999999999");
            case "null" -> reply.nil();
            case "array" -> {
                reply.array(3);
                threeIntegers(reply);
            }
            case "set" -> {
                reply.set(3);
                threeIntegers(reply);
            }
            case "map" -> map(reply);
            case "attrib" -> attribute(reply);
            case "push" -> push(call);
            case "verbatim" -> reply.verbatim("This is a verbatim\nstring");
            case "true" -> reply.bool(true);
            case "false" -> reply.bool(false);
            default ->
                    throw new CommandException(
                            "ERR Wrong protocol type name. Please use one of the following: "
                                    + TYPES);
        }
    }

    private static void threeIntegers(RespWriter reply) {
        for (int i = 0; i < 3; i++) {
            reply.integer(i);
        }
    }

    private static void map(RespWriter reply) {
        reply.map(3);
        for (int i = 0; i < 3; i++) {
            reply.integer(i);
            reply.bool(i == 1);
        }
    }

    private static void attribute(RespWriter reply) {
        if (reply.isResp3()) {
            reply.attribute(1);
            reply.field("key-popularity").array(2);
            reply.bulk("key:123");
            reply.integer(90);
        }
        reply.bulk("Some real reply following the attribute");
    }

    private static void push(Call call) {
        if (!call.reply().isResp3()) {
            throw new CommandException("ERR RESP2 is not supported by this command");
        }
        call.reply().bulk("Some real reply following the push reply");
        call.client()
                .push(message -> {
                    message.push(2);
                    message.bulk("server-cpu-usage");
                    message.integer(42);
                });
    }
}
