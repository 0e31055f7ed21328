"""The splat formats that round to bytes: .splat, SPZ and SOG."""
