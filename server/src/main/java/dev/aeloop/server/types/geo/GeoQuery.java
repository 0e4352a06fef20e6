package dev.aeloop.server.types.geo;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.Call;
import dev.aeloop.server.dispatch.command.CommandException;
import dev.aeloop.server.dispatch.command.Errors;
import dev.aeloop.server.types.zsets.ZsetValue;
import org.jspecify.annotations.Nullable;

/** The parsed arguments of GEOSEARCH, GEORADIUS and their variants. */
final class GeoQuery {
    enum Order {
        UNSORTED,
        NEAREST_FIRST,
        FARTHEST_FIRST
    }

    /** The center of a search around a member of a missing key, which finds nothing anyway. */
    private static final GeoPoint NOWHERE = new GeoPoint(0, 0);

    GeoPoint center = NOWHERE;
    GeoShape area = new GeoShape.Circle(0);
    double unitMeters = 1;
    Order order = Order.UNSORTED;
    long count = Long.MAX_VALUE;
    boolean stopsAtCount;
    boolean withDistance;
    boolean withHash;
    boolean withPoint;
    @Nullable Bytes destination;
    boolean storesDistance;

    private final Call call;
    private final @Nullable ZsetValue set;
    private boolean fromMember;
    private boolean fromPoint;
    private boolean byRadius;
    private boolean byBox;
    private boolean counted;

    private GeoQuery(Call call, @Nullable ZsetValue set) {
        this.call = call;
        this.set = set;
    }

    /** Reads GEORADIUS or one of its variants. */
    static GeoQuery ofRadius(
            Call call, @Nullable ZsetValue set, boolean byMember, boolean mayStore) {
        var query = new GeoQuery(call, set);
        int at = byMember ? query.parseMember(2) : query.parsePoint(2);
        // Without a set, Redis does not look at the radius of a search around a member.
        at = byMember && set == null ? at + 2 : query.parseRadius(at);
        while (at < call.count()) {
            Bytes word = call.arg(at);
            if (mayStore && (word.is("store") || word.is("storedist"))) {
                query.destination = call.requiredArg(at + 1);
                query.storesDistance = word.is("storedist");
                at += 2;
            } else {
                at = query.parseOption(at);
            }
        }
        query.checkStore("STORE option in GEORADIUS");
        return query.finish();
    }

    /** Reads GEOSEARCH or GEOSEARCHSTORE. */
    static GeoQuery ofSearch(Call call, @Nullable ZsetValue set, boolean stores) {
        var query = new GeoQuery(call, set);
        query.destination = stores ? call.arg(1) : null;
        for (int at = stores ? 3 : 2; at < call.count(); ) {
            at = query.parseSearchOption(at);
        }
        query.checkStore("GEOSEARCHSTORE");
        query.require(query.fromMember || query.fromPoint, "FROMMEMBER or FROMLONLAT");
        query.require(query.byRadius || query.byBox, "BYRADIUS and BYBOX");
        return query.finish();
    }

    /** Counts the WITH options: the items that each result has besides the member. */
    int extras() {
        return (withDistance ? 1 : 0) + (withHash ? 1 : 0) + (withPoint ? 1 : 0);
    }

    // Each parser takes the index of its first word, and returns the one after its last.

    private int parseSearchOption(int at) {
        Bytes word = call.arg(at);
        int following = call.count() - at - 1;
        if (word.is("frommember") && following >= 1 && !fromPoint) {
            return parseMember(at + 1);
        }
        if (word.is("fromlonlat") && following >= 2 && !fromMember) {
            return parsePoint(at + 1);
        }
        if (word.is("byradius") && following >= 2 && !byBox) {
            return parseRadius(at + 1);
        }
        if (word.is("bybox") && following >= 3 && !byRadius) {
            return parseBox(at + 1);
        }
        if (word.is("storedist") && destination != null) {
            storesDistance = true;
            return at + 1;
        }
        return parseOption(at);
    }

    private int parseOption(int at) {
        Bytes word = call.arg(at);
        if (word.is("count")) {
            count = call.longArg(at + 1);
            if (count <= 0) {
                throw new CommandException("ERR COUNT must be > 0");
            }
            counted = true;
            return at + 2;
        }
        if (word.is("withdist")) {
            withDistance = true;
        } else if (word.is("withhash")) {
            withHash = true;
        } else if (word.is("withcoord")) {
            withPoint = true;
        } else if (word.is("any")) {
            stopsAtCount = true;
        } else if (word.is("asc")) {
            order = Order.NEAREST_FIRST;
        } else if (word.is("desc")) {
            order = Order.FARTHEST_FIRST;
        } else {
            throw Errors.syntax();
        }
        return at + 1;
    }

    private int parseMember(int at) {
        GeoPoint found = set == null ? NOWHERE : GeoCommands.find(set, call.arg(at));
        if (found == null) {
            throw new CommandException("ERR could not decode requested zset member");
        }
        center = found;
        fromMember = true;
        return at + 1;
    }

    private int parsePoint(int at) {
        center = GeoPoint.parse(call, at);
        fromPoint = true;
        return at + 2;
    }

    private int parseRadius(int at) {
        double radius = call.doubleArg(at, "ERR need numeric radius");
        if (radius < 0) {
            throw new CommandException("ERR radius cannot be negative");
        }
        unitMeters = DistanceUnits.metersIn(call.arg(at + 1));
        area = new GeoShape.Circle(radius * unitMeters);
        byRadius = true;
        return at + 2;
    }

    private int parseBox(int at) {
        double width = call.doubleArg(at, "ERR need numeric width");
        double height = call.doubleArg(at + 1, "ERR need numeric height");
        if (width < 0 || height < 0) {
            throw new CommandException("ERR height or width cannot be negative");
        }
        unitMeters = DistanceUnits.metersIn(call.arg(at + 2));
        area = new GeoShape.Box(width * unitMeters / 2, height * unitMeters / 2);
        byBox = true;
        return at + 3;
    }

    private void checkStore(String name) {
        if (destination != null && extras() > 0) {
            throw new CommandException(
                    "ERR "
                            + name
                            + " is not compatible with WITHDIST, WITHHASH and WITHCOORD options");
        }
    }

    private void require(boolean given, String options) {
        if (!given) {
            throw new CommandException(
                    "ERR exactly one of " + options + " can be specified for " + call.arg(0));
        }
    }

    private GeoQuery finish() {
        if (stopsAtCount && !counted) {
            throw new CommandException("ERR the ANY argument requires COUNT argument");
        }
        if (counted && !stopsAtCount && order == Order.UNSORTED) {
            order = Order.NEAREST_FIRST;
        }
        return this;
    }
}
