"""anchorviz against its peers, side by side in one run: python -m benchmarks [JOB...]"""
