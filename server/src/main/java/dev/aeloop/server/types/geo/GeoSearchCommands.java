package dev.aeloop.server.types.geo;

import static dev.aeloop.server.dispatch.metadata.CommandFlag.DENYOOM;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.READONLY;
import static dev.aeloop.server.dispatch.metadata.CommandFlag.WRITE;
import static dev.aeloop.server.dispatch.metadata.KeyUse.OVERWRITES;
import static dev.aeloop.server.dispatch.metadata.KeyUse.READS;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.base.resp.Request;
import dev.aeloop.server.base.resp.RespWriter;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandFamily;
import dev.aeloop.server.dispatch.metadata.CommandGroup;
import dev.aeloop.server.dispatch.metadata.KeySpec;
import dev.aeloop.server.storage.keyspace.KeyEvent;
import dev.aeloop.server.storage.keyspace.Values;
import dev.aeloop.server.types.geo.GeoSearch.Hit;
import dev.aeloop.server.types.zsets.ZsetStoreByMembers;
import dev.aeloop.server.types.zsets.ZsetValue;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the places within a circle or a box. */
public final class GeoSearchCommands implements CommandFamily {
    private static final KeyEvent GEOSEARCHSTORE =
            new KeyEvent(KeyEvent.Kind.ZSET, "geosearchstore");
    private static final KeyEvent GEORADIUSSTORE =
            new KeyEvent(KeyEvent.Kind.ZSET, "georadiusstore");

    private static final String UNIT = " <M|KM|FT|MI>";
    private static final String ORDER = " [COUNT count [ANY]] [ASC|DESC]";
    private static final String EXTRAS = " [WITHCOORD] [WITHDIST] [WITHHASH]";
    private static final String SEARCH =
            " <FROMMEMBER member|FROMLONLAT longitude latitude>"
                    + (" <BYRADIUS radius" + UNIT + "|BYBOX width height" + UNIT + ">")
                    + " [ASC|DESC] [COUNT count [ANY]]";
    private static final int FIRST_STORE_INDEX = 5;

    @Override
    public CommandGroup group() {
        return CommandGroup.GEO;
    }

    @Override
    public void declare(Declarer commands) {
        commands.add("geosearch key" + SEARCH + EXTRAS, -7, call -> search(call, false))
                .is(READONLY)
                .key(1, READS)
                .does("Returns the places within a circle or a box.");
        commands.add(
                        "geosearchstore destination source" + SEARCH + " [STOREDIST]",
                        -8,
                        call -> search(call, true))
                .is(WRITE, DENYOOM)
                .key(1, OVERWRITES)
                .key(2, READS)
                .does("Stores the places within a circle or a box.");
        declareRadius(commands, "georadius", false);
        declareRadius(commands, "georadiusbymember", true);
    }

    private void declareRadius(Declarer commands, String name, boolean byMember) {
        String syntax =
                (byMember ? " key member" : " key longitude latitude")
                        + " radius"
                        + UNIT
                        + EXTRAS
                        + ORDER;
        String what = " the places within a distance of " + (byMember ? "a member." : "a point.");
        int words = byMember ? 5 : 6;
        commands.add(
                        name + syntax + " [STORE key|STOREDIST key]",
                        -words,
                        call -> radius(call, byMember, true))
                .is(WRITE, DENYOOM)
                .key(1, READS)
                .keys(keyAfter("store", words))
                .keys(keyAfter("storedist", words))
                .findsKeysBy(GeoSearchCommands::radiusKeys)
                .does("Returns or stores" + what);
        commands.add(name + "_ro" + syntax, -words, call -> radius(call, byMember, false))
                .is(READONLY)
                .key(1, READS)
                .does("Returns" + what);
    }

    private static KeySpec keyAfter(String keyword, int searchFrom) {
        return new KeySpec(
                new KeySpec.AfterKeyword(keyword, searchFrom),
                new KeySpec.Range(0, 1, 0),
                OVERWRITES);
    }

    /** Finds the source, and the last destination, since only that one is written. */
    private static List<KeySpec.Key> radiusKeys(Request request) {
        var source = new KeySpec.Key(1, READS);
        List<KeySpec.Key> keys = List.of(source);
        for (int i = FIRST_STORE_INDEX; i < request.count() - 1; i++) {
            if (request.get(i).is("store") || request.get(i).is("storedist")) {
                keys = List.of(source, new KeySpec.Key(++i, OVERWRITES));
            }
        }
        return keys;
    }

    private void search(Call call, boolean stores) {
        ZsetValue set = call.db().read(call.arg(stores ? 2 : 1), ZsetValue.class);
        answer(call, set, GeoQuery.ofSearch(call, set, stores), GEOSEARCHSTORE);
    }

    private void radius(Call call, boolean byMember, boolean mayStore) {
        ZsetValue set = call.db().read(call.arg(1), ZsetValue.class);
        answer(call, set, GeoQuery.ofRadius(call, set, byMember, mayStore), GEORADIUSSTORE);
    }

    private void answer(Call call, @Nullable ZsetValue set, GeoQuery query, KeyEvent event) {
        Bytes destination = query.destination;
        if (destination == null) {
            reply(call.reply(), set, query);
            return;
        }
        Values values = call.db().values();
        ZsetValue result =
                set == null ? ZsetValue.create(values) : new GeoSearch(set, query).toSet(values);
        // Propagated by members: Redis may pick other places under COUNT, miss one at the map's
        // edge, or round differently.
        ZsetStoreByMembers.store(call, destination, result, event);
    }

    private static void reply(RespWriter reply, @Nullable ZsetValue set, GeoQuery query) {
        if (set == null) {
            reply.array(0);
            return;
        }
        List<Hit> hits = new GeoSearch(set, query).list();
        reply.array(hits.size());
        var view = new Bytes();
        for (Hit hit : hits) {
            write(reply, set.memberAtRank(hit.rank(), view), hit, query);
        }
    }

    private static void write(RespWriter reply, Bytes member, Hit hit, GeoQuery query) {
        if (query.extras() > 0) {
            reply.array(1 + query.extras());
        }
        reply.bulk(member);
        if (query.withDistance) {
            reply.bulk(GeoDecimals.distance(hit.meters() / query.unitMeters));
        }
        if (query.withHash) {
            reply.integer(Geohash.bits(hit.score()));
        }
        if (query.withPoint) {
            Geohash.point(hit.score()).writeTo(reply);
        }
    }
}
