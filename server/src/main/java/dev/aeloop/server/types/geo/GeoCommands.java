package dev.aeloop.server.types.geo;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;
import static dev.aeloop.server.dispatch.metadata.KeyUse.UPDATES;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.types.zsets.ZsetAdder;
import dev.aeloop.server.types.zsets.ZsetValue;
import org.jspecify.annotations.Nullable;

/** Adds places, and looks them up by name. */
public final class GeoCommands implements CommandFamily {
    private static final int WORDS_PER_PLACE = 3;

    private final ZsetAdder adder = new ZsetAdder();

    @Override
    public CommandGroup group() {
        return CommandGroup.GEO;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add(
                        "geoadd key [NX|XX] [CH] longitude latitude member [longitude latitude member ...]",
                        -5,
                        this::geoadd)
                .is(WRITE, DENYOOM)
                .key(1, UPDATES)
                .does("Adds places to a sorted set, or moves them.");
        commands.add("geopos key [member ...]", -2, this::geopos)
                .is(READONLY)
                .key(1, READS)
                .does("Returns the longitudes and latitudes of places.");
        commands.add("geohash key [member ...]", -2, this::geohash)
                .is(READONLY)
                .key(1, READS)
                .does("Returns the standard geohashes of places.");
        commands.add("geodist key member1 member2 [M|KM|FT|MI]", -4, this::geodist)
                .is(READONLY)
                .key(1, READS)
                .does("Returns the distance between two places.");
    }

    static @Nullable GeoPoint find(@Nullable ZsetValue set, Bytes member) {
        double score = set == null ? Double.NaN : set.score(member);
        return Double.isNaN(score) ? null : Geohash.point(score);
    }

    private void geoadd(Call call) {
        int options = 0;
        int first = 2;
        for (; first < call.count(); first++) {
            int option =
                    ZsetAdder.option(call.arg(first), ZsetAdder.NX | ZsetAdder.XX | ZsetAdder.CH);
            if (option == 0) {
                break;
            }
            options |= option;
        }
        int words = call.count() - first;
        if (words == 0
                || words % WORDS_PER_PLACE != 0
                || Integer.bitCount(options & (ZsetAdder.NX | ZsetAdder.XX)) > 1) {
            throw Errors.syntax();
        }
        double[] scores = adder.scores(words / WORDS_PER_PLACE);
        for (int i = 0; i < words / WORDS_PER_PLACE; i++) {
            scores[i] = Geohash.score(GeoPoint.parse(call, first + WORDS_PER_PLACE * i));
        }
        adder.add(call, options, scores, first + 2, WORDS_PER_PLACE);
    }

    private void geopos(Call call) {
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        call.reply().array(call.count() - 2);
        for (int i = 2; i < call.count(); i++) {
            GeoPoint point = find(set, call.arg(i));
            if (point == null) {
                call.reply().nilArray();
            } else {
                point.writeTo(call.reply());
            }
        }
    }

    private void geohash(Call call) {
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        call.reply().array(call.count() - 2);
        for (int i = 2; i < call.count(); i++) {
            GeoPoint point = find(set, call.arg(i));
            if (point == null) {
                call.reply().nil();
            } else {
                call.reply().bulk(Geohash.text(point));
            }
        }
    }

    private void geodist(Call call) {
        if (call.count() > 5) {
            throw Errors.syntax();
        }
        double unitMeters = call.count() == 5 ? DistanceUnits.metersIn(call.arg(4)) : 1;
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        GeoPoint from = find(set, call.arg(2));
        GeoPoint to = find(set, call.arg(3));
        if (from == null || to == null) {
            call.reply().nil();
        } else {
            call.reply().bulk(GeoDecimals.distance(from.metersTo(to) / unitMeters));
        }
    }
}
