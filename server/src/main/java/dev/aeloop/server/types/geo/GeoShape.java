package dev.aeloop.server.types.geo;

import static dev.aeloop.server.types.geo.GeoPoint.EARTH_RADIUS_METERS;

/** The shape and size of a search, in meters, about some center. */
sealed interface GeoShape {
    double OUTSIDE = -1;

    /** Returns how far a point is from the center, or {@link #OUTSIDE}. */
    double metersTo(GeoPoint center, GeoPoint point);

    double halfWidth();

    double halfHeight();

    /** Returns the approximate distance from the center to its farthest point. */
    double reach();

    /** Returns how many degrees it extends north or south of the center. */
    default double latitudeSpan() {
        return Math.toDegrees(halfHeight() / EARTH_RADIUS_METERS);
    }

    /** Returns an upper bound, at most 180, on the degrees that it extends east or west. */
    default double longitudeSpan(GeoPoint center) {
        // A meter spans the most degrees on the parallel nearest to a pole.
        double latitude =
                Math.min(Math.abs(center.latitude()) + latitudeSpan(), GeoPoint.MAX_LATITUDE);
        double angle = Math.min(halfWidth() / EARTH_RADIUS_METERS, Math.PI);
        double sine = StrictMath.sin(angle / 2) / StrictMath.cos(Math.toRadians(latitude));
        return Math.toDegrees(2 * StrictMath.asin(Math.min(sine, 1)));
    }

    record Circle(double reach) implements GeoShape {
        @Override
        public double metersTo(GeoPoint center, GeoPoint point) {
            double meters = center.metersTo(point);
            return meters > reach ? OUTSIDE : meters;
        }

        @Override
        public double halfWidth() {
            return reach;
        }

        @Override
        public double halfHeight() {
            return reach;
        }
    }

    /**
     * A box whose width is measured at each point's latitude, so it spans more degrees near a pole.
     */
    record Box(double halfWidth, double halfHeight) implements GeoShape {
        @Override
        public double metersTo(GeoPoint center, GeoPoint point) {
            boolean outside =
                    center.metersNorthOrSouthTo(point) > halfHeight
                            || point.metersTo(new GeoPoint(center.longitude(), point.latitude()))
                                    > halfWidth;
            return outside ? OUTSIDE : center.metersTo(point);
        }

        @Override
        public double reach() {
            return StrictMath.hypot(halfWidth, halfHeight);
        }
    }
}
