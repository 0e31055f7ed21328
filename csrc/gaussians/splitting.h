// The numbers that decide how Gaussians split. The shaders are given them too.
#pragma once

// In a few of the most stretched, this leaves the thinnest axis somewhat too thick.
#define SS_JACOBI_SWEEPS 2
// y / (b r + (4 - b) x) is the tangent of a quarter of the angle of (x, y), within 0.6%, and exact
// at both ends. It saves a square root, and the next sweep mends the rest.
#define SS_JACOBI_BLEND 2.41421356F

// A soft Gaussian's longest sigma grows to at most this many times what it was.
#define SS_LONGEST 1.5F
// The same for the copies of a hard one, with room for rounding.
#define SS_HARD_GROWTH 1.001F
// A straight Gaussian sticks out of a bend. It is cut down until the bend turns by no more than
// this angle over one sigma, but not below SS_SHORTEST of what it was.
#define SS_MOST_BEND 0.12F
#define SS_SHORTEST 0.4F

// Between copies, in their own sigmas.
#define SS_COPY_PITCH 2.F
// Copies have their full opacity once the stretch is this share past what is kept.
#define SS_COPY_FADE 0.15F
// On one side; floats count these exactly.
#define SS_MOST_COPIES 4e6F
// In the search for a copy's place on the spine.
#define SS_SPINE_HALVINGS 3
