package dev.aeloop.server.types.geo;

import dev.aeloop.server.base.bytes.Bytes;
import dev.aeloop.server.dispatch.command.CommandException;

/** The units of distance. */
final class DistanceUnits {
    private DistanceUnits() {}

    static double metersIn(Bytes unit) {
        if (unit.is("m")) {
            return 1;
        }
        if (unit.is("km")) {
            return 1000;
        }
        if (unit.is("ft")) {
            return 0.3048;
        }
        if (unit.is("mi")) {
            return 1609.34;
        }
        throw new CommandException("ERR unsupported unit provided. please use M, KM, FT, MI");
    }
}
