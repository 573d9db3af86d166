@echo off
rem uv fetches a suitable Python by itself. Without uv, one must be installed.
cd /d "%~dp0"
where /q uv
if errorlevel 1 (py -3 launch.py) else (uv run --no-project --python ">=3.14" launch.py)
if errorlevel 9009 echo Install Python 3.14 or later from https://www.python.org/downloads/, then open this again.
if errorlevel 1 pause
