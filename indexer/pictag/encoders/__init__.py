"""Encoders turn pictures, and some of them texts, into vectors."""
