"""Texts of several sentences or lines, written one part after another."""
