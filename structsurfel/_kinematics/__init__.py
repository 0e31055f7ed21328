"""Reads skeletons as bodies, plays one's motion on another, and solves inverse kinematics."""
