"""Allocators estimate each ad's conversion rate and its uncertainty."""
