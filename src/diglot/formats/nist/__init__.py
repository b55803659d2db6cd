"""The formats of NIST's scoring toolkit: STM references, CTM words and RTTM speaker turns."""
